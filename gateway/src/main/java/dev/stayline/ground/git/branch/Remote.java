package dev.stayline.ground.git.branch;

import static java.util.stream.Collectors.toMap;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.git.Repository;
import dev.stayline.protocol.text.OneLine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Where a branch is pushed. Its addresses may hold a password, so only {@link #toString} is shown.
 *
 * @param url as it is configured
 * @param pushUrl as git rewrites it for a push
 */
public record Remote(String name, String url, String pushUrl) {
  private static final Pattern OF_A_HOST = Pattern.compile("(?s)(?!file://)[^/]+:.*");

  /** Chooses as {@code git push} would. Blocks, as does {@link #named}. */
  public static Optional<Remote> of(Repository repository, String branch)
      throws IOException, InterruptedException {
    Map<String, String> settings = settingsOf(repository);
    List<String> all =
        settings.keySet().stream()
            .filter(key -> key.matches("remote\\..+\\.url"))
            .map(key -> key.substring(7, key.length() - 4))
            .toList();
    Optional<String> name =
        Stream.of(
                "branch." + branch + ".pushremote",
                "remote.pushdefault",
                "branch." + branch + ".remote")
            .flatMap(key -> Stream.ofNullable(settings.get(key)))
            .filter(all::contains)
            .findFirst()
            .or(() ->
                all.stream().filter(each -> all.size() == 1 || each.equals("origin")).findFirst());
    return name.isEmpty() ? Optional.empty() : named(repository, name.get());
  }

  public static Optional<Remote> named(Repository repository, String name)
      throws IOException, InterruptedException {
    Optional<String> url = repository.setting("remote." + name + ".url");
    return url.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Remote(
                name,
                url.get(),
                repository.reading().line("remote", "get-url", "--push", "--", name)));
  }

  private static Map<String, String> settingsOf(Repository repository)
      throws IOException, InterruptedException {
    return repository
        .reading()
        .run("config", "-z", "--get-regexp", "^(remote|branch)\\.")
        .names()
        .stream()
        .map(line -> line.split("\n", 2))
        .filter(parts -> parts.length == 2)
        .collect(toMap(parts -> parts[0], parts -> parts[1], (_, later) -> later));
  }

  /** Returns its folder, if it is on this machine. A relative one starts at {@code top}. */
  public Optional<Path> folder(Path top) {
    return OF_A_HOST.matcher(pushUrl).matches()
        ? Optional.empty()
        : Optional.of(top.resolve(RealPath.expandHome(pushUrl.replaceFirst("^file://", ""))));
  }

  public String trackingRef(String branch) {
    return Branches.REMOTE + name + "/" + branch;
  }

  public static String withoutPasswords(String text) {
    return text.replaceAll("(?<=://)[^/\\s]*@", "");
  }

  @Override
  public String toString() {
    return "%s (%s)".formatted(name, OneLine.of(withoutPasswords(pushUrl)));
  }
}
