package dev.stayline.door.link;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.rpc.Envelope;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** What a client's message turned out to be. */
public sealed interface Parsed {
  /** JSON, of any shape. It is the missing node for a message with nothing in it. */
  record Tree(JsonNode json) implements Parsed {}

  /** A message that cannot be taken, with as much as could be learned of it. */
  record Refused(Envelope envelope, Failure why) implements Parsed {}

  static Parsed of(byte[] bytes) {
    try {
      return new Tree(Json.parseInbound(bytes));
    } catch (JacksonException e) {
      return Json.limitBrokenIn(e)
          .map(limit ->
              new Refused(
                  Envelope.of(bytes, 0, bytes.length),
                  ErrorCode.TOO_LARGE.because("The message %s", limit).failure()))
          .orElseGet(() ->
              new Refused(
                  new Envelope(null, null, false),
                  ErrorCode.PARSE_ERROR.because("The message is not JSON in UTF-8").failure()));
    }
  }

  /** Returns the JSON, or throws the refusal. */
  default JsonNode orThrow() {
    return switch (this) {
      case Tree(JsonNode json) -> json;
      case Refused(_, Failure why) -> throw new StaylineException(why);
    };
  }
}
