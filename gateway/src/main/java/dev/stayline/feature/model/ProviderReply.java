package dev.stayline.feature.model;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** A provider's answer to a trial request. Its body has no key in it. */
record ProviderReply(int status, String contentType, String body) {
  private static final Pattern ABOUT_THE_KEY = Pattern.compile("(?i)api.?key|unauthori[sz]ed");
  private static final Pattern ABOUT_THE_MODEL =
      Pattern.compile(
          "(?is)model.*(not.found|not exist|not a valid|unknown)|(unknown|invalid|no such).model|^model:");

  JsonNode json() {
    try {
      return Json.INBOUND.readTree(body);
    } catch (JacksonException notJson) {
      return MissingNode.getInstance();
    }
  }

  /** Returns the provider's own words about a failure, or nothing. */
  String reason() {
    JsonNode json = json().isArray() ? json().path(0) : json();
    return Stream.of("/error/message", "/error", "/message", "/detail")
        .map(json::at)
        .filter(JsonNode::isString)
        .map(text -> Content.excerpt(text.stringValue(), 300))
        .findFirst()
        .orElse("");
  }

  /** Some servers answer every path with 200, and a web page or an error. */
  boolean succeeded() {
    return status / 100 == 2
        && (contentType.startsWith("text/event-stream")
            || (json().isContainer() && !json().hasNonNull("error")));
  }

  /** Gemini refuses a key with 400. */
  boolean refusesKey() {
    return status == 401
        || (status == 403 && !lacksModel())
        || (status == 400 && ABOUT_THE_KEY.matcher(reason()).find());
  }

  boolean lacksModel() {
    return status / 100 == 4 && ABOUT_THE_MODEL.matcher(reason()).find();
  }

  /** Says whether the server has no such path. */
  boolean isNoApi() {
    return !lacksModel()
        && (status == 404
            || status == 405
            || status == 501
            || status / 100 == 3
            || (status / 100 == 2 && !succeeded()));
  }

  String describe() {
    return "HTTP status " + status + (reason().isEmpty() ? "" : ": " + reason());
  }
}
