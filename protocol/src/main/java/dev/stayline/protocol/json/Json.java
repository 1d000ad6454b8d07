package dev.stayline.protocol.json;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The one JSON configuration. Unknown fields are no error. In a tree, fractions are doubles as in
 * JavaScript, since an exact type would throw on a valid number such as 1e99999999999.
 */
public final class Json {
  /** How deep a client's or an agent's message may nest. */
  public static final int MAX_DEPTH = 256;

  /**
   * How many tokens (names, values and brackets) such a message may have. Each takes far more
   * memory in a tree than in text, so a heap under 512 MiB allows fewer.
   */
  public static final long MAX_TOKENS = Math.min(1_000_000, Runtime.getRuntime().maxMemory() / 512);

  /** Reads what the gateway wrote, which wraps such messages in a few levels of its own. */
  public static final JsonMapper MAPPER = mapper(2 * MAX_DEPTH, -1);

  /** Reads what clients and agents send. */
  public static final JsonMapper INBOUND = mapper(MAX_DEPTH, MAX_TOKENS);

  private Json() {}

  private static JsonMapper mapper(int maxDepth, long maxTokens) {
    JsonFactory factory =
        JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
            .streamReadConstraints(
                StreamReadConstraints.builder()
                    .maxNestingDepth(maxDepth)
                    .maxTokenCount(maxTokens)
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build();
    return JsonMapper.builder(factory)
        .disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
        .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
        .changeDefaultPropertyInclusion(
            inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
        .build();
  }

  /** Parses what a person may have saved in an editor, which can begin with a byte-order mark. */
  public static JsonNode parseInbound(byte[] bytes) {
    int start =
        bytes.length >= 3
                && bytes[0] == (byte) 0xef
                && bytes[1] == (byte) 0xbb
                && bytes[2] == (byte) 0xbf
            ? 3
            : 0;
    return INBOUND.readTree(bytes, start, bytes.length - start);
  }

  /**
   * Says which limit a message has broken, in words that follow "The message". Returns nothing if
   * it has failed to parse for another reason.
   */
  public static Optional<String> limitBrokenIn(JacksonException failure) {
    if (!(failure instanceof StreamConstraintsException)) {
      return Optional.empty();
    }
    // Jackson tells its constraints apart only by naming their getters.
    String reason = failure.getOriginalMessage();
    return Optional.of(
        reason.contains("getMaxTokenCount")
            ? "has more than %d JSON tokens (names, values and brackets)".formatted(MAX_TOKENS)
            : reason.contains("getMaxNestingDepth")
                ? "is nested more than %d deep".formatted(MAX_DEPTH)
                : "has a number of more than %d digits, or a name of more than %d characters"
                    .formatted(
                        StreamReadConstraints.DEFAULT_MAX_NUM_LEN,
                        StreamReadConstraints.DEFAULT_MAX_NAME_LEN));
  }

  public static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  public static ArrayNode array() {
    return JsonNodeFactory.instance.arrayNode();
  }

  public static byte[] bytes(Object value) {
    return MAPPER.writeValueAsBytes(value);
  }

  public static JsonNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }

  /** Returns a member if it is a string. Agents' messages may have any shape. */
  public static @Nullable String text(JsonNode object, String name) {
    JsonNode member = object.path(name);
    return member.isString() ? member.stringValue() : null;
  }

  public static String text(JsonNode object, String name, String fallback) {
    return requireNonNullElse(text(object, name), fallback);
  }

  /** Returns a member unless it is absent or null. */
  public static @Nullable JsonNode member(JsonNode object, String name) {
    return object.hasNonNull(name) ? object.get(name) : null;
  }

  /** Reads text from outside that may be no JSON at all, in which case every member is missing. */
  public static JsonNode treeOrMissing(String text) {
    try {
      return INBOUND.readTree(text);
    } catch (JacksonException notJson) {
      return MissingNode.getInstance();
    }
  }
}
