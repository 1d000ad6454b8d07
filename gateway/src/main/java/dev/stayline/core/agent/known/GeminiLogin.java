package dev.stayline.core.agent.known;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Gemini calls the bridge only if its chosen login is an API key, and a saved choice outranks every
 * variable. ACP's {@code authenticate} would erase the user's login, and system settings count only
 * if root owns them. So it is given a second home: a copy of the user's settings with that choice,
 * and links to the rest of their files.
 */
final class GeminiLogin {
  private static final String API_KEY = "gemini-api-key";
  private static final String AUTH = "/security/auth";
  private static final String FOLDER = ".gemini";
  private static final String SETTINGS = "settings.json";
  private static final Set<String> NOT_LINKED =
      Set.of(SETTINGS, "oauth_creds.json", "google_accounts.json");

  private GeminiLogin() {}

  static void chooseApiKey(BridgeWiring wiring) throws IOException {
    Path home =
        wiring.cwd.resolve(
            wiring
                .variable("GEMINI_CLI_HOME")
                .or(() -> wiring.variable("HOME"))
                .orElse(System.getProperty("user.home")));
    Path own = home.resolve(FOLDER).resolve(SETTINGS);
    List<String> system =
        wiring
            .variable("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
            .map(List::of)
            .orElse(
                List.of(
                    "/etc/gemini-cli/settings.json",
                    "/Library/Application Support/GeminiCli/settings.json"));
    for (String file : system) {
      refuseOtherLogin(Path.of(file), "selectedType", "enforcedType");
    }
    refuseOtherLogin(wiring.cwd.resolve(FOLDER).resolve(SETTINGS), "selectedType", "enforcedType");
    refuseOtherLogin(own, "enforcedType");

    ObjectNode settings = read(own);
    if (!API_KEY.equals(Json.text(settings.at(AUTH), "selectedType"))) {
      settings.withObject(AUTH).put("selectedType", API_KEY);
      Path second =
          wiring.settingsFolder.resolve("gemini-" + Chain.hash(home.toString()).substring(0, 12));
      mirror(home, second);
      PrivateFile.write(second.resolve(FOLDER).resolve(SETTINGS), settings.toPrettyString());
      wiring.env.put("GEMINI_CLI_HOME", second.toString());
    }
  }

  /** These settings outrank the user's, and so those of the second home too. */
  private static void refuseOtherLogin(Path file, String... keys) {
    JsonNode auth = read(file).at(AUTH);
    for (String key : keys) {
      String login = Json.text(auth, key, "");
      if (!login.isEmpty() && !login.equals(API_KEY)) {
        throw ErrorCode.AGENT_UNAVAILABLE.because(
            "Gemini would go around the profile's provider and its budget, because %s sets security.auth.%s to '%s'. Remove that, or work in another folder if it is this folder's",
            file, key, Excerpt.of(login, 64));
      }
    }
  }

  private static ObjectNode read(Path file) {
    try {
      return Files.isRegularFile(file)
          ? Json.MAPPER
              .reader()
              .with(JsonReadFeature.ALLOW_JAVA_COMMENTS)
              .readTree(Files.readAllBytes(file))
              .asObject()
          : Json.object();
    } catch (IOException | JacksonException e) {
      throw ErrorCode.AGENT_UNAVAILABLE.because(
          "Gemini's settings in %s cannot be read as a JSON object", file);
    }
  }

  private static void mirror(Path home, Path second) throws IOException {
    // Conversations are kept here, and must be found again whichever home a later process has.
    Files.createDirectories(home.resolve(FOLDER).resolve("tmp"));
    Path folder = Files.createDirectories(second.resolve(FOLDER));
    link(second, home.resolve(".agents"));
    for (Path file : Trees.children(home.resolve(FOLDER))) {
      if (!NOT_LINKED.contains(file.getFileName().toString())) {
        link(folder, file);
      }
    }
  }

  private static void link(Path folder, Path target) throws IOException {
    try {
      Files.createSymbolicLink(folder.resolve(target.getFileName()), target);
    } catch (FileAlreadyExistsException _) {
      // An earlier start has made it, or Gemini keeps a file of its own there.
    }
  }
}
