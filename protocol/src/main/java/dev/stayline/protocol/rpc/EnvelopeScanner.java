package dev.stayline.protocol.rpc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.stayline.protocol.json.Json;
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

  /** All that a scanner knows, for going on after a restart. The text has one character a byte. */
  public record State(
      long depth,
      boolean inString,
      boolean escaped,
      String member,
      String id,
      String method,
      boolean hasOutcome) {}

  /** The start of the outer object's current member, without white space and nested values. */
  private final StringBuilder member;

  private long depth;
  private boolean inString;
  private boolean escaped;
  private String id;
  private String method;
  private boolean hasOutcome;

  public EnvelopeScanner() {
    this(new State(0, false, false, "", "", "", false));
  }

  public EnvelopeScanner(State state) {
    depth = state.depth();
    inString = state.inString();
    escaped = state.escaped();
    member = new StringBuilder(state.member());
    id = state.id();
    method = state.method();
    hasOutcome = state.hasOutcome();
  }

  public State state() {
    return new State(depth, inString, escaped, member.toString(), id, method, hasOutcome);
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
      case '{', '[' -> depth++;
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
    if (depth == 1 && member.length() < MAX_MEMBER_BYTES) {
      member.append((char) (next & 0xff));
      if (next == ':' && !inString) {
        hasOutcome |= "\"result\":".contentEquals(member) || "\"error\":".contentEquals(member);
      }
    }
  }

  private void endMember() {
    if (depth == 1) {
      id = valueOr("\"id\":", id);
      method = valueOr("\"method\":", method);
      member.setLength(0);
    }
  }

  private String valueOr(String name, String otherwise) {
    return member.indexOf(name) == 0 ? member.substring(name.length()) : otherwise;
  }

  /** Returns what is known so far. */
  public Envelope envelope() {
    JsonNode found = parse(id);
    return new Envelope(
        found.isString() || found.isNumber() ? found : null,
        method.isEmpty() ? null : parse(method).stringValue(""),
        hasOutcome && method.isEmpty());
  }

  private static JsonNode parse(String value) {
    try {
      return Json.MAPPER.readTree(value.getBytes(ISO_8859_1));
    } catch (JacksonException cutShort) {
      return MissingNode.getInstance();
    }
  }
}
