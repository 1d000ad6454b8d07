package dev.stayline.feature.workspace.worktree;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.git.branch.Remote;
import java.net.URLEncoder;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A repository's place on a forge, such as {@code github.com} and {@code acme/shop}. */
record ForgeProject(String host, String path) {
  /** A web address keeps its port, and the port of an ssh address is not the forge's. */
  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:https?://(?:[^/]*@)?(\\w[\\w.-]*(?::\\d+)?)/|(?:ssh|git)://(?:[^/]*@)?(\\w[\\w.-]*)(?::\\d+)?/|(?:[^/@]+@)?(\\w[\\w-]*\\.[\\w.-]+):/?)"
              + "(\\w[\\w.-]*+(?:/\\.?[\\w-][\\w.-]*+)++)/?");

  static Optional<ForgeProject> of(Remote remote) {
    return Stream.of(remote.url(), remote.pushUrl())
        .map(ADDRESS::matcher)
        .filter(Matcher::matches)
        .map(address ->
            new ForgeProject(
                IntStream.of(1, 2, 3)
                    .mapToObj(address::group)
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElseThrow()
                    .replaceFirst("^(ssh|altssh)\\.", ""),
                address.group(4).replaceFirst("\\.git$", "")))
        .findFirst();
  }

  /** Reads what {@link #toString} gives. */
  static ForgeProject parse(String text) {
    return new ForgeProject(
        text.substring(0, text.indexOf('/')), text.substring(text.indexOf('/') + 1));
  }

  String owner() {
    return path.substring(0, path.indexOf('/'));
  }

  /** Gitea, Forgejo and most others have GitHub's form. */
  String pageToOpenPull(String branch, String base) {
    String home = "https://" + this;
    if (host.contains("gitlab")) {
      return "%s/-/merge_requests/new?merge_request%%5Bsource_branch%%5D=%s&merge_request%%5Btarget_branch%%5D=%s"
          .formatted(home, encoded(branch), encoded(base));
    }
    return host.contains("bitbucket")
        ? "%s/pull-requests/new?source=%s&dest=%s".formatted(home, encoded(branch), encoded(base))
        : "%s/compare/%s...%s?expand=1"
            .formatted(
                home, encoded(base).replace("%2F", "/"), encoded(branch).replace("%2F", "/"));
  }

  static String encoded(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  @Override
  public String toString() {
    return host + "/" + path;
  }
}
