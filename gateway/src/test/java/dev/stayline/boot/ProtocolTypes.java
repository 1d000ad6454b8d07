package dev.stayline.boot;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.AccessOperations.Ready;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.EventOperations.EventsAppended;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.operation.VoiceOperations.Caption;
import dev.stayline.protocol.operation.VoiceOperations.VoiceEnded;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Writes the web app's {@code protocol.ts} from the operations' and events' records. */
final class ProtocolTypes {
  private final Map<String, String> declarations = new TreeMap<>();

  static String text() {
    var types = new ProtocolTypes();
    Stream.of(Ready.class, Notice.class, EventsAppended.class, Caption.class, VoiceEnded.class)
        .forEach(types::of);
    String operations =
        Features.operations().stream()
            .map(each ->
                "  '%s': { input: %s; output: %s };\n"
                    .formatted(each.name(), types.of(each.input()), types.of(each.output())))
            .collect(joining());
    String events =
        EventTypes.names().stream()
            .sorted()
            .map(name ->
                "  '%s': %s;\n"
                    .formatted(
                        name,
                        name.equals(EventTypes.AGENT_UPDATE)
                            ? "unknown"
                            : types.of(
                                new Event(0, "", name, null, null, null, RawJson.of(Map.of()))
                                    .payload()
                                    .getClass())))
            .collect(joining());
    return "// Generated from the protocol module: `mvn test -Dregenerate` rewrites it.\nexport interface Operations {\n%s}\nexport interface EventData {\n%s}\n%s"
        .formatted(operations, events, String.join("", types.declarations.values()));
  }

  private String of(Type type) {
    if (type instanceof ParameterizedType list) {
      return of(list.getActualTypeArguments()[0]) + "[]";
    }
    Class<?> plain = (Class<?>) type;
    String name = plain.getSimpleName();
    if (!plain.isRecord() && !plain.isEnum()) {
      return name.equals("String")
          ? "string"
          : name.equalsIgnoreCase("boolean")
              ? "boolean"
              : name.contains("Json") ? "unknown" : "number";
    }
    if (declarations.putIfAbsent(name, "") == null) {
      String body =
          plain.isEnum()
              ? Json.tree(plain.getEnumConstants())
                  .valueStream()
                  .map(value -> "'" + value.stringValue() + "'")
                  .collect(joining(" | "))
              : Stream.of(plain.getRecordComponents())
                  .map(member ->
                      member.getName()
                          + (Binder.isRequired(member) ? ": " : "?: ")
                          + of(member.getGenericType()))
                  .collect(joining("; ", "{ ", " }"));
      declarations.put(
          name,
          "export type %s = %s;\n".formatted(name, body.replace("{  }", "Record<string, never>")));
    }
    return name;
  }
}
