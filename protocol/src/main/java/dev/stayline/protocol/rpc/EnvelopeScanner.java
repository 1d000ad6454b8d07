package dev.stayline.protocol.rpc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.stayline.protocol.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Finds the {@link Envelope} of a message of any size, depth or width as its bytes go by, in
 * constant memory. A JSON parser would keep each string and a stack of brackets. It checks nothing,
 * and skips whatever comes before the first brace. Not thread-safe.
 */
public final class EnvelopeScanner {
  private static final int MAX_MEMBER_BYTES = 1024;

  /** The members that are kept, for each depth from 1. */
  private static final List<List<String>> WANTED =
      List.of(
          List.of("id", "method", "result", "error"),
          List.of("sessionId"),
          List.of("sessionUpdate", "state"));

  /** All that a scanner knows, for going on after a restart. The text has one character a byte. */
  public record State(
      long depth, boolean inString, boolean escaped, String member, Map<String, String> found) {}

  /** The start of the current member, without white space. A nested value ends it. */
  private final StringBuilder member;

  private final Map<String, String> found;
  private long depth;
  private boolean inString;
  private boolean escaped;

  public EnvelopeScanner() {
    this(new State(0, false, false, "", Map.of()));
  }

  public EnvelopeScanner(State state) {
    depth = state.depth();
    inString = state.inString();
    escaped = state.escaped();
    member = new StringBuilder(state.member());
    found = new HashMap<>(state.found());
  }

  public State state() {
    return new State(depth, inString, escaped, member.toString(), Map.copyOf(found));
  }

  public void feed(byte[] bytes, int start, int end) {
    for (int i = start; i < end; i++) {
      byte next = bytes[i];
      if (inString) {
        inString = escaped || next != '"';
        escaped = !escaped && next == '\\';
        keep(next);
      } else if (depth > 0 || next == '{') {
        takeOutsideString(next);
      }
    }
  }

  private void takeOutsideString(byte next) {
    switch (next) {
      case '{', '[' -> {
        endMember();
        depth++;
      }
      case '}', ']' -> {
        endMember();
        depth--;
      }
      case ',' -> endMember();
      case ' ', '\t', '\r', '\n' -> {}
      default -> {
        inString = next == '"';
        keep(next);
      }
    }
  }

  private void keep(byte next) {
    if (depth <= WANTED.size() && member.length() < MAX_MEMBER_BYTES) {
      member.append((char) (next & 0xff));
      if (member.length() == MAX_MEMBER_BYTES) {
        noteMember(); // Its end may be far off.
      }
    }
  }

  private void endMember() {
    noteMember();
    member.setLength(0);
  }

  private void noteMember() {
    int endOfName = member.indexOf("\":", 1);
    if (endOfName > 0) {
      String name = member.substring(1, endOfName);
      if (WANTED.get((int) depth - 1).contains(name)) {
        found.put(name, member.substring(endOfName + 2));
      }
    }
  }

  /** Returns what is known so far. */
  public Envelope envelope() {
    JsonNode id = valueOf("id");
    String method = found.containsKey("method") ? valueOf("method").stringValue("") : null;
    boolean idle =
        "session/update".equals(method)
            && valueOf("sessionUpdate").stringValue("").equals("state_update")
            && valueOf("state").stringValue("").equals("idle");
    return new Envelope(
        id.isString() || id.isNumber() ? id : null,
        method,
        method == null && (found.containsKey("result") || found.containsKey("error")),
        idle ? valueOf("sessionId").stringValue("") : null);
  }

  private JsonNode valueOf(String name) {
    try {
      return Json.MAPPER.readTree(found.getOrDefault(name, "").getBytes(ISO_8859_1));
    } catch (JacksonException cutShort) {
      return MissingNode.getInstance();
    }
  }
}
