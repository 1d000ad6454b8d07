package dev.stayline.core.agent.known;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.disk.FileHandle;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Reads the starts of the files in which Gemini CLI keeps its conversations. Blocks. */
final class GeminiChats {
  private static final int MAX_FILES = 200;
  private static final int START_BYTES = 256 * 1024;

  private GeminiChats() {}

  /** It keeps its description of the folder, and its tools' results, as messages of the user's. */
  static String withoutContext(String message) {
    return message.replaceAll(
        "(?s)^<session_context>.*?</session_context>|\\[Function Response: [^]]*]", "");
  }

  static List<KnownAgent.SavedSession> in(Path geminiFolder, String project) throws IOException {
    String name =
        Json.text(
            parsed(startOf(geminiFolder.resolve("projects.json"))).path("projects"), project, "");
    Path chats = Walls.real(geminiFolder).resolve("tmp").resolve(name.replaceAll("[^\\w-]", "_"));
    chats = chats.resolve("chats");
    // The agent can write there, and so could lead the gateway elsewhere by a link.
    if (name.isEmpty() || !RealPath.of(chats).equals(Optional.of(chats))) {
      return List.of();
    }
    List<KnownAgent.SavedSession> found = new ArrayList<>();
    for (Path file : Trees.children(chats).reversed().stream().limit(MAX_FILES).toList()) {
      List<JsonNode> lines = startOf(file).lines().map(GeminiChats::parsed).toList();
      String id = lines.isEmpty() ? null : Json.text(lines.getFirst(), "sessionId");
      String title =
          lines.stream()
              .filter(line -> "user".equals(Json.text(line, "type")))
              .flatMap(line -> line.path("content").valueStream())
              .map(part -> withoutContext(Json.text(part, "text", "")))
              .filter(text -> !text.isBlank())
              .findFirst()
              .orElse(null);
      if (id != null && title != null && "main".equals(Json.text(lines.getFirst(), "kind"))) {
        found.add(
            new KnownAgent.SavedSession(id, title, Files.getLastModifiedTime(file).toString()));
      }
    }
    return found;
  }

  private static String startOf(Path file) throws IOException {
    if (Files.notExists(file, LinkOption.NOFOLLOW_LINKS)) {
      return "";
    }
    try (FileHandle held = FileHandle.of(file)) {
      return new String(held.readStart(START_BYTES), UTF_8);
    }
  }

  private static JsonNode parsed(String text) {
    try {
      return Json.MAPPER.readTree(text);
    } catch (JacksonException cutShort) {
      return Json.object();
    }
  }
}
