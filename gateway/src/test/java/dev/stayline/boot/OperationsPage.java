package dev.stayline.boot;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Schemas;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Writes {@code docs/operations.md} from the operations' declarations. */
final class OperationsPage {
  private OperationsPage() {}

  static String text() {
    var schemas = new Schemas("");
    var page =
        new StringBuilder(
            """
            # Operations

            This page is generated: `mvn test -Dregenerate` rewrites it. A `?` marks a member
            that may be absent, and the role is the least that may call. The [protocol](protocol.md) explains
            how they fit together.
            """);
    for (var operation : Features.operations()) {
      page.append(
          "\n## %s\n\n%s\n\n- Role: %s\n- Parameters: %s\n- Result: %s\n"
              .formatted(
                  operation.name(),
                  operation.summary(),
                  operation.role()
                      + switch (operation.guests()) {
                        case NONE -> "";
                        case OWN_SESSION, SHARE_LINKS -> "; open to share links";
                        case ANYONE -> "; open to anyone";
                      },
                  members(operation.input(), schemas),
                  members(operation.output(), schemas)));
    }
    page.append("\n## Records\n\n| Record | Members |\n| --- | --- |\n");
    String references = schemas.definitions().toString();
    schemas
        .definitions()
        .propertyStream()
        .filter(each -> references.contains("\"$ref\":\"" + each.getKey() + "\""))
        .sorted(Map.Entry.comparingByKey())
        .forEach(each ->
            page.append("| %s | %s |\n".formatted(each.getKey(), members(each.getValue()))));
    return page.toString();
  }

  private static String members(Class<?> record, Schemas schemas) {
    schemas.of(record);
    return members(schemas.definitions().path(record.getSimpleName()));
  }

  private static String members(JsonNode schema) {
    var required = schema.path("required").valueStream().map(JsonNode::stringValue).toList();
    return schema.path("properties").isEmpty()
        ? "none"
        : schema
            .path("properties")
            .propertyStream()
            .map(each ->
                "`%s%s` %s"
                    .formatted(
                        each.getKey(),
                        required.contains(each.getKey()) ? "" : "?",
                        type(each.getValue())))
            .collect(joining(", "));
  }

  private static String type(JsonNode schema) {
    if (schema.has("enum")) {
      return schema.path("enum").valueStream().map(JsonNode::stringValue).collect(joining("/"));
    }
    return schema.has("items")
        ? type(schema.path("items")) + "[]"
        : Json.text(schema, "$ref", Json.text(schema, "type", "JSON"));
  }
}
