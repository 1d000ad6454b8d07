package dev.stayline.protocol.conversation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A command that an agent runs, with the start and the end of its output. The output is bytes,
 * since a chunk may end inside a character.
 */
public final class Terminal {
  /** The members of {@code _meta} in which a v1 tool call tells of its terminal. */
  static final List<String> V1_MEMBERS =
      List.of("terminal_output", "terminal_output_delta", "terminal_exit");

  private final int half;
  private ByteSink head = new ByteSink(0);
  private ByteSink tail = new ByteSink(0);
  private long size;
  private long linesEnd;
  private int edition;
  private String command = "";
  private @Nullable ExitStatus exit;
  @Nullable ToolCall shownIn;

  Terminal(int kept) {
    half = kept / 2;
  }

  /** Says whether a tool call's update carries a terminal's output or its exit, as in ACP v1. */
  public static boolean isCarriedBy(JsonNode update) {
    return V1_MEMBERS.stream().anyMatch(update.path("_meta")::has);
  }

  /** Returns the output that an update of ACP v2 carries. */
  public static String printedIn(JsonNode update) {
    return new String(
        decode(Json.text(update.has("output") ? update.path("output") : update, "data", "")),
        UTF_8);
  }

  void update(JsonNode update) {
    command = Excerpt.of(Json.text(update, "command", command), 1000);
    if (update.has("exitStatus")) {
      exit = update.hasNonNull("exitStatus") ? ExitStatus.of(update.path("exitStatus")) : null;
    }
    if (update.has("output")) {
      replace(decode(Json.text(update.path("output"), "data", "")));
    } else {
      append(decode(Json.text(update, "data", "")));
    }
  }

  void updateFromV1(String member, JsonNode fields) {
    if (member.equals("terminal_exit")) {
      exit = ExitStatus.of(fields);
    } else {
      append(Json.text(fields, "data", "").getBytes(UTF_8));
    }
  }

  private void replace(byte[] all) {
    if (all.length < size || !Arrays.equals(all, 0, head.size(), head.array(), 0, head.size())) {
      edition++;
    }
    head = new ByteSink(0);
    tail = new ByteSink(0);
    size = 0;
    linesEnd = 0;
    append(all);
  }

  private void append(byte[] more) {
    int toHead = Math.min(more.length, half - head.size());
    head.add(more, 0, toHead);
    tail.add(more, Math.max(toHead, more.length - half), more.length);
    if (tail.size() > 2L * half) {
      tail = new ByteSink(half).add(tail.array(), tail.size() - half, tail.size());
    }
    for (int i = more.length - 1; i >= 0; i--) {
      if (more[i] == '\n') {
        linesEnd = size + i + 1;
        break;
      }
    }
    size += more.length;
  }

  private static byte[] decode(String base64) {
    try {
      return Base64.getMimeDecoder().decode(base64);
    } catch (IllegalArgumentException notBase64) {
      return base64.getBytes(UTF_8);
    }
  }

  /** Returns the command, or an empty text if the agent has not named it. */
  public String command() {
    return command;
  }

  public Optional<ExitStatus> exit() {
    return Optional.ofNullable(exit);
  }

  /** Says whether a tool call has it in its content. */
  public boolean belongsToCall() {
    return shownIn != null;
  }

  /** Returns how many bytes it has printed. */
  public long size() {
    return size;
  }

  /** Returns the position after the last whole line. */
  public long linesEnd() {
    return linesEnd;
  }

  /** Returns a number that grows whenever the output is replaced, and not merely added to. */
  public int edition() {
    return edition;
  }

  public String text() {
    return text(0, size);
  }

  /** Returns the output between two positions, with a line in place of what is not kept. */
  public String text(long from, long to) {
    long tailStart = Math.max(head.size(), size - half);
    ByteSink part = new ByteSink(0);
    if (from < head.size()) {
      part.add(head.array(), (int) from, (int) Math.min(to, head.size()));
    }
    if (half > 0 && Math.max(from, head.size()) < Math.min(to, tailStart)) {
      part.add("\n" + Output.GAP + "\n");
    }
    long start = Math.max(from, tailStart);
    if (start < to) {
      long dropped = size - tail.size();
      part.add(tail.array(), (int) (start - dropped), (int) (to - dropped));
    }
    return new String(part.array(), 0, part.size(), UTF_8);
  }
}
