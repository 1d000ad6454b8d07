package dev.stayline.ground.acp;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads the errors with which agents refuse a call or fail a turn. */
public final class AgentErrors {
  private static final int REASON_LENGTH = 1000;
  private static final int RESOURCE_NOT_FOUND = -32002;

  /** The words of a provider's or a network's failure, which no restart mends. */
  private static final Pattern FROM_OUTSIDE =
      Pattern.compile(
          "(?i)\\b[45]\\d\\d\\b|quota|limit|allowance|credit|billing|overloaded|api.?error|api.?key|network|timed? ?out"
              + "|\\bconnect|disconnected|unauthori[sz]ed|context (length|window)|too (long|large)|\\bmodel\\b");

  private AgentErrors() {}

  /** Returns an error's message, with the reason that many agents give only in its {@code data}. */
  public static String describe(JsonNode error) {
    String message = unwrapped(Json.text(error, "message", error.toString()));
    JsonNode data = error.path("data");
    String reason =
        Stream.concat(
                Stream.of(data, data.at("/error/message")),
                Stream.of("details", "message", "error", "detail", "reason").map(data::path))
            .filter(JsonNode::isString)
            .findFirst()
            .map(text -> unwrapped(text.stringValue()))
            .orElse(message.equals("Internal error") && !data.isEmpty() ? data.toString() : "");
    return message.contains(reason) ? message : message + ": " + Excerpt.of(reason, REASON_LENGTH);
  }

  /** Some pass on a provider's whole reply. */
  public static String unwrapped(String text) {
    return Json.text(Json.treeOrMissing(text).path("error"), "message", text.strip());
  }

  /** Says whether the agent no longer has the session, or the process that ran it. */
  public static boolean hasLostSession(JsonNode error) {
    return error.path("code").intValue(0) == RESOURCE_NOT_FOUND
        || describe(error)
            .matches(
                "(?is).*(session|thread|resource|rollout|conversation).{0,60}(not found|has ended|exited).*");
  }

  /** Says whether an error may be the fault of the agent's own process or context. */
  public static boolean mayBeItsOwn(JsonNode error) {
    int code = error.path("code").intValue(0);
    return hasLostSession(error)
        || ((code < 400 || code > 599)
            && !FROM_OUTSIDE.matcher(Excerpt.of(error.toString(), 4 * REASON_LENGTH)).find());
  }
}
