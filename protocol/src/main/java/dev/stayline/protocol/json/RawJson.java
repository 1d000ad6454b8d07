package dev.stayline.protocol.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.annotation.JsonDeserialize;
import tools.jackson.databind.annotation.JsonSerialize;

/**
 * One JSON value as the UTF-8 bytes that its author wrote. It is a view: nobody may change the
 * array under it.
 */
@JsonSerialize(using = RawJson.Writer.class)
@JsonDeserialize(using = RawJson.Reader.class)
public final class RawJson {
  private final byte[] bytes;
  private final int start;
  private final int end;

  public RawJson(byte[] bytes, int start, int end) {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
  }

  public static RawJson of(Object value) {
    byte[] bytes = Json.bytes(value);
    return new RawJson(bytes, 0, bytes.length);
  }

  /**
   * Skips the object or array that a parser has just opened, and returns it.
   *
   * @param origin where in {@code source} the parser began
   */
  public static RawJson skip(JsonParser parser, byte[] source, int origin) {
    int start = origin + (int) parser.currentTokenLocation().getByteOffset();
    parser.skipChildren();
    return new RawJson(source, start, origin + (int) parser.currentLocation().getByteOffset());
  }

  public int length() {
    return end - start;
  }

  public JsonNode tree() {
    return Json.MAPPER.readTree(bytes, start, length());
  }

  public <T> T as(Class<T> type) {
    return Json.MAPPER.readValue(bytes, start, length(), type);
  }

  public boolean startsWith(byte[] prefix) {
    return prefix.length <= length()
        && Arrays.equals(bytes, start, start + prefix.length, prefix, 0, prefix.length);
  }

  /** Returns a string member of this object, reading no further than it. */
  public @Nullable String text(String name) {
    try (JsonParser parser = Json.MAPPER.createParser(bytes, start, length())) {
      parser.nextToken();
      for (String member; (member = parser.nextName()) != null; parser.skipChildren()) {
        if (parser.nextToken() == JsonToken.VALUE_STRING && member.equals(name)) {
          return parser.getString();
        }
      }
      return null;
    }
  }

  /** Returns at most so many of its last bytes, as text. */
  public String tail(int length) {
    int from = Math.max(start, end - length);
    return new String(bytes, from, end - from, UTF_8);
  }

  public void writeTo(ByteSink sink) {
    sink.add(bytes, start, end);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RawJson raw
        && Arrays.equals(bytes, start, end, raw.bytes, raw.start, raw.end);
  }

  @Override
  public int hashCode() {
    return ByteBuffer.wrap(bytes, start, length()).hashCode();
  }

  @Override
  public String toString() {
    return new String(bytes, start, length(), UTF_8);
  }

  static final class Writer extends ValueSerializer<RawJson> {
    @Override
    public void serialize(RawJson value, JsonGenerator generator, SerializationContext context) {
      generator.writeRawValue(value.toString());
    }
  }

  static final class Reader extends ValueDeserializer<RawJson> {
    @Override
    public RawJson deserialize(JsonParser parser, DeserializationContext context) {
      return of(context.readTree(parser));
    }
  }
}
