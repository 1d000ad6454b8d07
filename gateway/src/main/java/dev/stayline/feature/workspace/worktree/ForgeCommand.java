package dev.stayline.feature.workspace.worktree;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.branch.Push;
import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Runs {@code gh api} or {@code glab api}, whose form is the same in every version. It has the
 * user's login, and so runs outside the sandbox and in no repository. Every method blocks.
 */
record ForgeCommand(String name, Path program, Git runner, String host) {
  private static final Map<String, String> QUIET =
      Map.of(
          "GH_PROMPT_DISABLED", "1",
          "GH_NO_UPDATE_NOTIFIER", "1",
          "GH_FORCE_TTY", "",
          "GLAB_NO_PROMPT", "1",
          "GLAB_CHECK_UPDATE", "false",
          "CLICOLOR_FORCE", "0",
          "NO_COLOR", "1");

  static Optional<ForgeCommand> find(String name, Git git, String host) {
    return Executables.pinned(name, git.searchPath())
        .map(program ->
            new ForgeCommand(
                name,
                program,
                git.unconfinedIn(Path.of("/"))
                    .withEnvironment(Push.NEVER_ASK)
                    .withEnvironment(QUIET),
                host));
  }

  /** It asks the command's own files, and no server. */
  boolean isLoggedIn() throws IOException, InterruptedException {
    Git.Output login =
        name.equals("gh")
            ? run("", "auth", "token", "--hostname", host)
            : run("", "config", "get", "user", "--host", host);
    return login.status() == 0 && login.bytes().length > 0;
  }

  JsonNode get(String path) throws IOException, InterruptedException {
    return parsed(run("", "api", "--hostname", host, path));
  }

  JsonNode post(String path, JsonNode body) throws IOException, InterruptedException {
    return parsed(
        run(
            body.toString(),
            "api",
            "--hostname",
            host,
            "--method",
            "POST",
            "--header",
            "Content-Type: application/json",
            "--input",
            "-",
            path));
  }

  String textOrNothing(String path) throws IOException, InterruptedException {
    Git.Output output = run("", "api", "--hostname", host, path);
    return output.status() == 0 ? output.line() : "";
  }

  private Git.Output run(String input, String... arguments)
      throws IOException, InterruptedException {
    return runner.runOther(
        input.getBytes(UTF_8),
        Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList());
  }

  private JsonNode parsed(Git.Output output) {
    try {
      if (output.status() == 0) {
        return Json.MAPPER.readTree(output.bytes());
      }
    } catch (JacksonException notJson) {
      // It is told below, as it came.
    }
    throw ErrorCode.FORGE_FAILED.because(
        "%s failed for %s: %s",
        name, host, Excerpt.of(output.error().strip() + " " + output.line(), 600));
  }
}
