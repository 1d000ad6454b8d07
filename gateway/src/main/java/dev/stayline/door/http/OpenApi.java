package dev.stayline.door.http;

import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Guests;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.Schemas;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The OpenAPI document, made from the catalogue. */
final class OpenApi {
  private OpenApi() {}

  static JsonNode describe(List<Operation<?, ?>> operations, String basePath) {
    Schemas schemas = new Schemas("#/components/schemas/");
    ObjectNode document = Json.object().put("openapi", "3.1.0");
    document.putObject("info").put("title", "Stayline").put("version", Release.VERSION);
    document.putArray("servers").addObject().put("url", basePath.isEmpty() ? "/" : basePath);
    document.putArray("security").addObject().putArray("token");
    ObjectNode paths = document.putObject("paths");
    for (Operation<?, ?> operation : operations) {
      ObjectNode post = paths.putObject(HttpDoor.API + operation.name()).putObject("post");
      post.put("operationId", operation.name())
          .put("description", operation.summary())
          .put("x-role", operation.role().toString());
      if (operation.guests() == Guests.ANYONE) {
        post.putArray("security");
      }
      content(post.putObject("requestBody"), "application/json", schemas.of(operation.input()));
      responses(post, "application/json", schemas.of(operation.output()), schemas);
    }
    describeStream(paths.withObjectProperty(EventStream.PATH).putObject("get"), schemas);
    ObjectNode components = document.putObject("components").set("schemas", schemas.definitions());
    components
        .putObject("securitySchemes")
        .putObject("token")
        .put("type", "http")
        .put("scheme", "bearer");
    return document;
  }

  private static void describeStream(ObjectNode get, Schemas schemas) {
    get.put("operationId", "session.events.stream")
        .put(
            "description",
            "Follows a session as server-sent events. Each has its `seq` as its id, and an Event as its data.");
    ArrayNode parameters = get.putArray("parameters");
    parameters
        .addObject()
        .put("name", "sessionId")
        .put("in", "query")
        .put("required", true)
        .set("schema", schemas.of(String.class));
    parameters
        .addObject()
        .put("name", "after")
        .put("in", "query")
        .set("schema", schemas.of(Long.class));
    parameters
        .addObject()
        .put("name", "Last-Event-ID")
        .put("in", "header")
        .set("schema", schemas.of(Long.class));
    responses(get, "text/event-stream", schemas.of(String.class), schemas);
  }

  private static void responses(
      ObjectNode operation, String type, JsonNode schema, Schemas schemas) {
    ObjectNode responses = operation.putObject("responses");
    content(responses.putObject("200").put("description", "Done"), type, schema);
    content(
        responses.putObject("default").put("description", "Refused or failed"),
        "application/problem+json",
        schemas.of(Responses.Problem.class));
  }

  private static void content(ObjectNode holder, String type, JsonNode schema) {
    holder.putObject("content").putObject(type).set("schema", schema);
  }
}
