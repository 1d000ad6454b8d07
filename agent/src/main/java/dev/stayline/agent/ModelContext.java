package dev.stayline.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the model is shown: the conversation so far. Each entry is appended to a file, from which a
 * new process goes on.
 */
final class ModelContext {
  /**
   * Who or what an entry is from. A {@code GRANT} is a standing approval, which the model is not
   * shown.
   */
  enum Kind {
    USER,
    ASSISTANT,
    RESULT,
    GRANT
  }

  /** {@code extras} are the members that a provider has added to a call, and wants back. */
  record ToolCall(String id, String name, String arguments, @Nullable ObjectNode extras) {
    /** Some servers refuse a whole conversation for one call whose arguments are no JSON object. */
    ToolCall wellFormed() {
      try {
        return Json.MAPPER.readTree(arguments).isObject()
            ? this
            : new ToolCall(id, name, "{}", extras);
      } catch (JacksonException e) {
        return new ToolCall(id, name, "{}", extras);
      }
    }
  }

  /** A model at a provider. */
  record Model(String provider, String name) {}

  /**
   * Where a reply came from.
   *
   * @param sent what came with it, such as signed reasoning, in the form of its {@link ModelApi}
   * @param inputTokens how much of the conversation the model had read, or 0 if it did not say
   */
  record Source(Model model, JsonNode sent, long inputTokens) {}

  /** An assistant's entry may have {@code calls}, and each result has the {@code callId} of one. */
  record Entry(
      Kind kind,
      String text,
      List<ToolCall> calls,
      @Nullable String callId,
      @Nullable Source source) {}

  private final Path file;
  private final String instructions;
  private final List<Entry> entries = new ArrayList<>();

  ModelContext(Path file, String instructions, boolean resume) throws IOException {
    this.file = file;
    this.instructions = instructions;
    Files.createDirectories(requireNonNull(file.getParent()));
    String kept = resume ? new String(Files.readAllBytes(file), UTF_8) : "";
    // The gateway makes an empty file for the sandbox to show.
    if (resume && kept.isEmpty()) {
      throw new NoSuchFileException(file.toString());
    }
    // A process that was killed may have left half a line.
    String whole = kept.substring(0, kept.lastIndexOf('\n') + 1);
    whole.lines().forEach(line -> entries.add(Json.MAPPER.readValue(line, Entry.class)));
    if (!resume || whole.length() < kept.length()) {
      Files.writeString(file, whole);
    }
  }

  String instructions() {
    return instructions;
  }

  List<Entry> conversation() {
    return entries.stream().filter(entry -> entry.kind() != Kind.GRANT).toList();
  }

  boolean isGranted(String scope) {
    return entries.contains(new Entry(Kind.GRANT, scope, List.of(), null, null));
  }

  void add(Kind kind, String text) throws IOException {
    add(new Entry(kind, text, List.of(), null, null));
  }

  void addResult(ToolCall call, String text) throws IOException {
    add(new Entry(Kind.RESULT, text, List.of(), call.id(), null));
  }

  /**
   * A stream, since the interruption that is a cancel would close a channel in the middle of a
   * line.
   */
  void add(Entry entry) throws IOException {
    try (OutputStream out = new FileOutputStream(file.toFile(), true)) {
      out.write(new ByteSink(256).add(Json.bytes(entry)).addByte('\n').toArray());
    }
    entries.add(entry);
  }

  /** Closes a turn that was cancelled, failed or crashed, so that the next prompt stands alone. */
  void settle(String partialReply) throws IOException {
    settleCalls();
    List<Entry> all = conversation();
    if (!all.isEmpty() && all.getLast().kind() != Kind.ASSISTANT) {
      add(Kind.ASSISTANT, (partialReply + " [interrupted]").strip());
    }
  }

  /** Providers refuse a conversation in which a call has no result. */
  private void settleCalls() throws IOException {
    List<Entry> newest = conversation().reversed();
    List<String> answered =
        newest.stream()
            .takeWhile(entry -> entry.kind() == Kind.RESULT)
            .map(entry -> requireNonNull(entry.callId()))
            .toList();
    for (ToolCall call :
        answered.size() < newest.size()
            ? newest.get(answered.size()).calls()
            : List.<ToolCall>of()) {
      if (!answered.contains(call.id())) {
        addResult(call, "This was interrupted, and may have been done in part or not at all.");
      }
    }
  }
}
