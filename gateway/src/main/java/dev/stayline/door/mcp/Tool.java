package dev.stayline.door.mcp;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DevOperations;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.Schemas;
import dev.stayline.protocol.operation.ToolOffer;
import dev.stayline.protocol.operation.Toolset;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** An operation as a model sees it. */
record Tool(Operation<?, ?> operation, ToolOffer offer) {
  static List<Tool> allIn(Set<Toolset> toolsets, List<Operation<?, ?>> operations) {
    return Stream.concat(operations.stream(), Operation.allIn(DevOperations.class).stream())
        .flatMap(operation -> operation.tool().map(offer -> new Tool(operation, offer)).stream())
        .filter(tool -> toolsets.contains(tool.offer().toolset()))
        .sorted(
            Comparator.comparing((Tool tool) -> tool.offer().toolset()).thenComparing(Tool::name))
        .toList();
  }

  /** Says whether a {@link DevTools} carries it out, and not the gateway. */
  boolean isDev() {
    return offer.toolset() == Toolset.DEV;
  }

  String name() {
    return operation.name().replace('.', '_');
  }

  /** Returns the tool as {@code tools/list} gives it. */
  JsonNode definition() {
    ObjectNode input = schemaOf(operation.input(), offer.hidden());
    if (offer.hidden().contains("workspaceId")) {
      input.withArrayProperty("required").add("sessionId");
    }
    if (isDev() && !operation.name().startsWith("dev.")) {
      input
          .withObjectProperty("properties")
          .putObject(DevTools.SERVICE)
          .put("type", "string")
          .put(
              "description",
              "A room service on this machine, in place of the stack of dev_start: `local`, or its URL.");
    }
    ObjectNode tool =
        Json.object()
            .put("name", name())
            .put("description", offer.describe(operation))
            .set("inputSchema", input)
            .set("outputSchema", schemaOf(operation.output(), hiddenInResult()));
    tool.putObject("annotations")
        .put("readOnlyHint", offer.effect() == ToolOffer.Effect.READS)
        .put("destructiveHint", offer.effect() == ToolOffer.Effect.CHANGES)
        .put("idempotentHint", offer.idempotent())
        .put("openWorldHint", offer.setsAgentsToWork());
    tool.putObject("_meta").put("stayline/operation", operation.name());
    return tool;
  }

  /** The dev tools fill in hidden parameters themselves, so their results show them. */
  Set<String> hiddenInResult() {
    return isDev() ? Set.of() : offer.hidden();
  }

  private static ObjectNode schemaOf(Class<? extends Record> record, Set<String> hidden) {
    ObjectNode schema = Schemas.inlined(record);
    schema.withObjectProperty("properties").remove(hidden);
    if (schema.path("required") instanceof ArrayNode required) {
      required.removeIf(name -> hidden.contains(name.stringValue()));
    }
    return schema;
  }
}
