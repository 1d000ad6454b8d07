package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Checks JSON parameters against an operation's input record, and says plainly what is wrong. */
public final class Binder {
  /** How many items a list parameter may have, unless they are plain strings such as paths. */
  public static final int MAX_ITEMS = 10_000;

  /** Marks a record inside an input whose own members are checked as the input's are. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface Checked {}

  private Binder() {}

  /** Returns the parameters as the operation's input. Absent ones count as an empty object. */
  public static <I extends Record> I bind(Operation<I, ?> operation, JsonNode params) {
    return bind(operation.name(), operation.input(), params);
  }

  /** As above, for any record. Errors speak of {@code subject}. */
  public static <I extends Record> I bind(String subject, Class<I> type, JsonNode params) {
    check(subject, type, params);
    ObjectNode given = Json.object();
    params.forEachEntry((name, value) -> {
      if (!value.isNull()) {
        given.set(name, value);
      }
    });
    try {
      return Json.MAPPER.treeToValue(given, type);
    } catch (JacksonException e) {
      // A record's constructor holds the rules that go beyond types.
      throw StaylineException.in(e)
          .orElseGet(
              () -> ErrorCode.INVALID_PARAMS.because("%s cannot use these parameters", subject));
    }
  }

  private static void check(String subject, Class<?> type, JsonNode params) {
    boolean absent =
        params.isMissingNode() || params.isNull() || (params.isArray() && params.isEmpty());
    if (!absent && !params.isObject()) {
      throw ErrorCode.INVALID_PARAMS.because("%s takes its parameters as a JSON object", subject);
    }
    RecordComponent[] components = type.getRecordComponents();
    List<String> names = Arrays.stream(components).map(RecordComponent::getName).toList();
    for (String given : params.propertyNames()) {
      if (!names.contains(given)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s has no parameter '%s'; it takes %s",
            subject, Excerpt.of(given, 64), names.isEmpty() ? "none" : String.join(", ", names));
      }
    }
    for (RecordComponent component : components) {
      JsonNode value = Json.member(params, component.getName());
      if (value == null && isRequired(component)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s needs the parameter '%s'", subject, component.getName());
      }
      String expected = value == null ? null : mismatch(component.getType(), value);
      if (expected != null) {
        throw ErrorCode.INVALID_PARAMS.because("'%s' must be %s", component.getName(), expected);
      }
      if (value != null && component.getType() == List.class) {
        checkItems(component, value);
      }
      if (value != null && component.getType().isAnnotationPresent(Checked.class)) {
        check("'" + component.getName() + "'", component.getType(), value);
      }
      // A misspelt condition would otherwise be dropped, and leave a rule that allows everything.
      if (value != null
          && component.getGenericType() instanceof ParameterizedType list
          && list.getActualTypeArguments()[0] instanceof Class<?> item
          && (item == Rule.class || item.isAnnotationPresent(Checked.class))) {
        value.forEach(each ->
            check(
                item == Rule.class ? "A rule" : "Each of '" + component.getName() + "'",
                item,
                each));
      }
    }
  }

  private static void checkItems(RecordComponent component, JsonNode items) {
    Class<?> type =
        ((ParameterizedType) component.getGenericType()).getActualTypeArguments()[0]
                instanceof Class<?> item
            ? item
            : Object.class;
    if (type != String.class) {
      checkCount(component.getName(), items.size());
    } else if (!items.valueStream().allMatch(JsonNode::isString)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' must be an array of strings", component.getName());
    }
  }

  /** Refuses a list with too many items. An input that a door builds by itself calls this too. */
  static void checkCount(String name, int items) {
    if (items > MAX_ITEMS) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' has %d items, and may have at most %d", name, items, MAX_ITEMS);
    }
  }

  public static boolean isRequired(RecordComponent component) {
    return !component.getAnnotatedType().isAnnotationPresent(Nullable.class);
  }

  /** Returns what the value should have been, or null if it fits. */
  private static @Nullable String mismatch(Class<?> type, JsonNode value) {
    if (type == String.class) {
      return value.isString() ? null : "a string";
    }
    if (type == Boolean.class) {
      return value.isBoolean() ? null : "true or false";
    }
    if (type == Long.class || type == Integer.class) {
      boolean fits =
          value.isIntegralNumber()
              && (type == Long.class ? value.canConvertToLong() : value.canConvertToInt());
      return fits && value.longValue() >= 0 ? null : "a whole number, 0 or more";
    }
    if (type == Double.class) {
      return value.isNumber() ? null : "a number";
    }
    if (type == List.class) {
      return value.isArray() ? null : "an array";
    }
    if (type.isEnum()) {
      List<String> names =
          Arrays.stream(type.getEnumConstants())
              .map(constant -> Json.tree(constant).stringValue())
              .toList();
      return value.isString() && names.contains(value.stringValue())
          ? null
          : "one of " + String.join(", ", names);
    }
    return null;
  }
}
