package dev.stayline.feature.model;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.wire.ProviderReplies;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** A provider's answer to a trial request. Its body has no key in it. */
record ProviderReply(int status, String contentType, String body) {
  private static final Pattern ABOUT_THE_KEY = Pattern.compile("(?i)api.?key|unauthori[sz]ed");
  private static final Pattern ABOUT_THE_MODEL =
      Pattern.compile(
          "(?is)model.*(not.found|not exist|not a valid|unknown)|(unknown|invalid|no such).model|^model:");

  JsonNode json() {
    return Json.treeOrMissing(body);
  }

  /** Returns the provider's own words about a failure, or nothing. */
  String reason() {
    return ProviderReplies.reasonIn(json());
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
