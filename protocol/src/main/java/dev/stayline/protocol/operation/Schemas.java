package dev.stayline.protocol.operation;

import dev.stayline.protocol.json.Json;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** JSON Schemas of operations' records. Each record is defined once, and admits no other member. */
public final class Schemas {
  private final String referencePrefix;
  private final ObjectNode definitions = Json.object();

  /** References are {@code referencePrefix} and a record's name. */
  public Schemas(String referencePrefix) {
    this.referencePrefix = referencePrefix;
  }

  /** Returns the records that {@link #of} has referred to so far. */
  public ObjectNode definitions() {
    return definitions;
  }

  /** Returns a record's schema in one piece, for readers that follow no references. */
  public static ObjectNode inlined(Class<? extends Record> record) {
    Schemas schemas = new Schemas("");
    return schemas.inline(schemas.of(record)).asObject();
  }

  private JsonNode inline(JsonNode schema) {
    if (!(schema instanceof ObjectNode object)) {
      return schema;
    }
    if (object.has("$ref")) {
      return inline(definitions.path(object.path("$ref").stringValue()));
    }
    ObjectNode whole = Json.object();
    object.forEachEntry((name, value) -> whole.set(name, inline(value)));
    return whole;
  }

  public ObjectNode of(Type type) {
    if (type instanceof ParameterizedType list) {
      return typed("array").set("items", of(list.getActualTypeArguments()[0]));
    }
    Class<?> plain = (Class<?>) type;
    if (plain.isRecord()) {
      define(plain);
      return Json.object().put("$ref", referencePrefix + plain.getSimpleName());
    }
    if (plain.isEnum()) {
      return typed("string").set("enum", Json.tree(plain.getEnumConstants()));
    }
    return switch (plain.getSimpleName()) {
      case "String" -> typed("string");
      case "boolean", "Boolean" -> typed("boolean");
      case "int", "Integer", "long", "Long" -> typed("integer").put("minimum", 0);
      case "double", "Double" -> typed("number");
      case "RawJson" -> typed("object");
      case "JsonNode" -> Json.object();
      default -> throw new IllegalArgumentException("No schema for " + plain);
    };
  }

  private void define(Class<?> record) {
    if (definitions.has(record.getSimpleName())) {
      return;
    }
    ObjectNode schema =
        definitions
            .putObject(record.getSimpleName())
            .put("type", "object")
            .put("additionalProperties", false);
    ObjectNode properties = schema.putObject("properties");
    for (RecordComponent component : record.getRecordComponents()) {
      properties.set(component.getName(), of(component.getGenericType()));
      if (Binder.isRequired(component)) {
        schema.withArrayProperty("required").add(component.getName());
      }
    }
  }

  private static ObjectNode typed(String type) {
    return Json.object().put("type", type);
  }
}
