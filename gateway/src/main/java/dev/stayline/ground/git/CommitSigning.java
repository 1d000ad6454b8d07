package dev.stayline.ground.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Signs a commit that was made in a sandbox, where the user's keys are hidden. That is done
 * outside, in an empty repository, so that no program is run which the real one names. Blocks.
 */
public final class CommitSigning {
  private static final Pattern PERSON =
      Pattern.compile("(?m)^(author|committer) (.*) <(.*)> (\\d+ \\S+)$");
  private static final Pattern PARENT = Pattern.compile("(?m)^parent (\\p{XDigit}+)$");

  private CommitSigning() {}

  public static boolean isWantedAndKeysAreHidden(Repository repository)
      throws IOException, InterruptedException {
    return repository.writing().isConfined() && isWanted(repository);
  }

  public static boolean isWanted(Repository repository) throws IOException, InterruptedException {
    return repository
        .reading()
        .run("config", "--type=bool", "commit.gpgSign")
        .line()
        .equals("true");
  }

  /** Returns a commit as it is or, if the repository wants that, the same one with a signature. */
  public static String signedIfWanted(String commit, Repository repository)
      throws IOException, InterruptedException {
    return isWanted(repository) ? sign(commit, repository) : commit;
  }

  private static String sign(String commit, Repository repository)
      throws IOException, InterruptedException {
    try (Git.TemporaryFolder empty = repository.writing().temporaryFolder()) {
      return repository
          .writing()
          .feed(
              signedCopy(commit, repository, empty.path()),
              List.of("hash-object", "-w", "-t", "commit", "--stdin"))
          .orFail()
          .line();
    }
  }

  /** Moves HEAD from a commit to the same one with a signature. */
  public static void signInPlaceOf(String commit, Repository repository)
      throws IOException, InterruptedException {
    try {
      repository
          .writing()
          .run("update-ref", "-m", "commit: signed", "HEAD", sign(commit, repository), commit)
          .orFail();
    } catch (StaylineException e) {
      throw ErrorCode.GIT_FAILED.because(
          "The commit %s was made, but not signed. `git commit --amend --no-edit -S` signs it. %s",
          commit, e.getMessage());
    }
  }

  private static byte[] signedCopy(String commit, Repository repository, Path empty)
      throws IOException, InterruptedException {
    Git reading = repository.reading();
    byte[] plain = reading.run("cat-file", "commit", commit).orFail().bytes();
    int messageStart = new String(plain, ISO_8859_1).indexOf("\n\n") + 2;
    String header = new String(plain, 0, messageStart, UTF_8);

    Git outside =
        EmptyRepository.borrowingFrom(repository, reading, empty)
            .withSettings(signingSettings(reading));
    Map<String, String> variables = new HashMap<>();
    PERSON
        .matcher(header)
        .results()
        .forEach(line -> {
          String prefix = "GIT_" + line.group(1).toUpperCase(Locale.ROOT);
          variables.putAll(
              Map.of(
                  prefix + "_NAME",
                  line.group(2),
                  prefix + "_EMAIL",
                  line.group(3),
                  prefix + "_DATE",
                  "@" + line.group(4)));
        });
    List<String> arguments = new ArrayList<>(List.of("commit-tree", "-S", commit + "^{tree}"));
    PARENT
        .matcher(header)
        .results()
        .forEach(line -> arguments.addAll(List.of("-p", line.group(1))));
    Git git = outside.withEnvironment(variables);
    String id =
        git.feed(Arrays.copyOfRange(plain, messageStart, plain.length), arguments).orFail().line();
    return git.run("cat-file", "commit", id).orFail().bytes();
  }

  /**
   * A repository may choose the key and its kind. Only the user's own configuration names a
   * program.
   */
  private static Map<String, String> signingSettings(Git reading)
      throws IOException, InterruptedException {
    Map<String, String> settings = new HashMap<>();
    for (String name : List.of("user.signingKey", "gpg.format")) {
      Git.Output value = reading.run("config", name);
      if (value.status() == 0) {
        settings.put(name, value.line());
      }
    }
    return settings;
  }
}
