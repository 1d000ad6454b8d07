package dev.stayline.ground.git.branch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.git.EmptyRepository;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Pushes one commit with the user's credentials. The git that has those runs outside the sandbox,
 * in an {@link EmptyRepository}, so it runs nothing that the real one names. Every method blocks.
 *
 * @param plain a git with no repository's settings
 */
public record Push(Repository repository, Git plain, Remote remote, String branch, String commit) {
  /** Whatever would ask for a password or about a host's key fails instead. */
  public static final Map<String, String> NEVER_ASK =
      Map.of(
          "GIT_ASKPASS", "",
          "SSH_ASKPASS", "false",
          "SSH_ASKPASS_REQUIRE", "force",
          "GCM_INTERACTIVE", "never",
          "GIT_ALLOW_PROTOCOL", "https:http:ssh:git:file");

  private static final String TARGET = "target";
  private static final Pattern REFUSED =
      Pattern.compile(
          "(?i)terminal prompts disabled|authentication failed|permission denied|host key verification");

  /**
   * Pushes, and notes that in the repository.
   *
   * @param atTarget for a remote on this machine, a git inside that folder's walls, since its hooks
   *     will run
   */
  public void run(boolean force, @Nullable Git atTarget) throws IOException, InterruptedException {
    String ref = Branches.LOCAL + branch;
    Optional<String> lastSeen = repository.find(remote.trackingRef(branch));
    runHook(ref, lastSeen.orElse("0".repeat(commit.length())));
    try (Git.TemporaryFolder empty = plain.temporaryFolder()) {
      Git git = EmptyRepository.borrowingFrom(repository, plain, empty.path());
      if (atTarget != null) {
        git =
            atTarget
                .in(empty.path())
                .withEnvironment(git.environment())
                .reaching(empty.path(), Access.WRITE)
                .reaching(Path.of(repository.commonFolder()), Access.READ);
      }
      git =
          git.withEnvironment(NEVER_ASK)
              .withSettings(usersSettings())
              .withSettings(
                  Map.of(
                      "remote." + TARGET + ".url",
                      atTarget == null
                          ? remote.pushUrl()
                          : atTarget.folder().toUri().toString().replaceFirst("/$", ""),
                      "credential.interactive",
                      "false"));
      git.run("update-ref", ref, commit).orFail();
      pushLargeFiles(git, empty.path());
      List<String> arguments =
          new ArrayList<>(
              List.of(
                  "push",
                  "--porcelain",
                  "--no-verify",
                  "--no-follow-tags",
                  "--recurse-submodules=no"));
      if (force) {
        arguments.add("--force-with-lease=" + ref + ":" + lastSeen.orElse(""));
      }
      arguments.addAll(List.of(TARGET, ref + ":" + ref));
      requirePushed(withNoTerminal(git, arguments));
    }
    GitWorktrees.managing(repository)
        .run("update-ref", "-m", "update by push", remote.trackingRef(branch), commit)
        .orFail();
  }

  /** Inside the sandbox, where it has no credentials. */
  private void runHook(String ref, String remoteCommit) throws IOException, InterruptedException {
    Path hook =
        Path.of(
            repository
                .writing()
                .line("rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push"));
    if (!Files.isExecutable(hook)) {
      return;
    }
    Git.Output output =
        repository
            .writing()
            .withEnvironment(Map.of("GIT_LFS_SKIP_PUSH", "1"))
            .runOther(
                "%s %s %1$s %s\n".formatted(ref, commit, remoteCommit).getBytes(UTF_8),
                List.of(
                    "/bin/sh",
                    "-c",
                    "\"$0\" \"$@\" >&2",
                    hook.toString(),
                    remote.name(),
                    Remote.withoutPasswords(remote.pushUrl())));
    if (output.status() != 0) {
      throw ErrorCode.GIT_FAILED.because(
          "Nothing was pushed, since the repository's pre-push hook refused:\n%s",
          output.error().strip());
    }
  }

  /**
   * The user's own settings can depend on where the repository is, as for a key that is for work.
   */
  private Map<String, String> usersSettings() throws IOException, InterruptedException {
    Map<String, String> settings =
        new HashMap<>(Map.of("http.lowspeedlimit", "1", "http.lowspeedtime", "120"));
    List<String> fields =
        repository
            .reading()
            .run(
                "config",
                "-z",
                "--show-scope",
                "--get-regexp",
                "^(credential\\.|http\\.|core\\.sshcommand$)")
            .names();
    for (int i = 0; i + 1 < fields.size(); i += 2) {
      String[] setting = fields.get(i + 1).split("\n", 2);
      if (fields.get(i).equals("global")
          && setting.length == 2
          && !setting[0].endsWith(".extraheader")) {
        settings.put(setting[0], setting[1]);
      }
    }
    return settings;
  }

  private void pushLargeFiles(Git git, Path empty) throws IOException, InterruptedException {
    Path objects = Path.of(repository.commonFolder(), "lfs", "objects");
    if (Files.isDirectory(objects)
        && !repository.reading().line("ls-files", "--", ":(top,attr:filter=lfs)").isEmpty()) {
      Files.createSymbolicLink(
          Files.createDirectories(empty.resolve("lfs")).resolve("objects"), objects);
      // What the remote is known to have is not looked through again.
      List<String> known =
          repository
              .reading()
              .line(
                  "for-each-ref",
                  "--format=create %(refname) %(objectname)",
                  Branches.REMOTE + remote.name() + "/")
              .lines()
              .map(line ->
                  line.replace(
                          Branches.REMOTE + remote.name() + "/", Branches.REMOTE + TARGET + "/")
                      + "\n")
              .toList();
      git.feed(String.join("", known).getBytes(UTF_8), List.of("update-ref", "--stdin"));
      requirePushed(withNoTerminal(git, List.of("lfs", "push", TARGET, branch)));
    }
  }

  /** A helper that opens the gateway's terminal would wait there, unseen. */
  private static Git.Output withNoTerminal(Git git, List<String> arguments)
      throws IOException, InterruptedException {
    Stream<String> detach =
        Executables.pinned("setsid", "/usr/bin:/bin").stream()
            .filter(_ -> git.reach().more().isEmpty())
            .map(Path::toString);
    return git.runOther(
        new byte[0], Stream.concat(detach, git.commandOf(arguments).stream()).toList());
  }

  private void requirePushed(Git.Output output) {
    if (output.status() == 0) {
      return;
    }
    if (output.line().contains("[rejected]")) {
      throw ErrorCode.PUSH_REJECTED.because(
          output.line().contains("stale info")
              ? "Nothing was pushed: %s on %s has commits that this repository has never seen. Fetch and look at them first"
              : "Nothing was pushed: %s on %s has commits that this one lacks. Pull them first, or force the push to replace them",
          branch,
          remote.name());
    }
    String refs =
        output
            .line()
            .lines()
            .filter(line -> line.startsWith("!"))
            .map(line -> "\n" + line.substring(line.lastIndexOf('\t') + 1))
            .collect(joining());
    throw ErrorCode.GIT_FAILED.because(
        "The push to %s failed.%s\n%s",
        remote,
        REFUSED.matcher(output.error()).find()
            ? " Nobody can be asked for a password here. Give the gateway's user a credential helper or an ssh agent, and push once by hand."
            : "",
        Remote.withoutPasswords(output.error().strip() + refs));
  }
}
