package dev.stayline.room.record;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toUnmodifiableMap;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.Signer;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** A statement and its line: ASCII JSON whose last member is the signature of all the rest. */
public record Signed<S extends Statement>(S statement, String line) {
  private static final String BEFORE_SIGNATURE = ",\"signature\":\"";
  private static final int SIGNATURE_DIGITS = 128;
  private static final int END = BEFORE_SIGNATURE.length() + SIGNATURE_DIGITS + 2;

  private static final JsonMapper STRICT =
      Json.INBOUND
          .rebuild()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .enable(
              DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES,
              DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
          .build();

  private static final Map<String, Class<?>> TYPES =
      recordsUnder(Statement.class).collect(toUnmodifiableMap(Signed::typeOf, type -> type));

  public static <S extends Statement> Signed<S> by(Signer signer, S statement) {
    String json = textOf(statement);
    return new Signed<>(
        statement,
        json.substring(0, json.length() - 1)
            + BEFORE_SIGNATURE
            + signer.sign(domainOf(statement), json.getBytes(UTF_8))
            + "\"}");
  }

  /** Reads a line of some kind, and does not check its signature. */
  public static <S extends Statement> Optional<Signed<S>> read(String line, Class<S> kind) {
    String start = "{\"type\":\"";
    int typeEnd = line.indexOf('"', start.length());
    Class<?> type =
        line.startsWith(start) && typeEnd > 0
            ? TYPES.get(line.substring(start.length(), typeEnd))
            : null;
    if (type == null
        || line.chars().anyMatch(each -> each < ' ' || each > 0x7f)
        || !kind.isAssignableFrom(type)
        || !line.startsWith(BEFORE_SIGNATURE, line.length() - END)
        || !line.endsWith("\"}")) {
      return Optional.empty();
    }
    try {
      S statement = kind.cast(STRICT.readValue(signedPart(line), type));
      // What participants write has one spelling, so that no two readers can differ about it.
      boolean theirs =
          statement instanceof Statement.Proof || statement instanceof Statement.Receipt;
      return !FieldFormats.holdFor(statement)
              || (theirs && !textOf(statement).equals(signedPart(line)))
          ? Optional.empty()
          : Optional.of(new Signed<>(statement, line));
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  /** Reads a line that the room service wrote. */
  public static <S extends Statement> Signed<S> trust(String line, Class<S> kind) {
    return read(line, kind)
        .orElseThrow(
            () -> ErrorCode.STORAGE_FAILED.because("A line of this room's record is damaged"));
  }

  public boolean isBy(String key) {
    int end = line.length() - 2;
    return RoomKey.verifies(
        key,
        domainOf(statement),
        signedPart(line).getBytes(UTF_8),
        line.substring(end - SIGNATURE_DIGITS, end));
  }

  /** Returns the head of a chain that has this line after {@code previous}. */
  public String headAfter(String previous) {
    Chain chain = new Chain(previous);
    byte[] bytes = line.getBytes(UTF_8);
    chain.add(bytes, 0, bytes.length);
    return chain.head();
  }

  private static String signedPart(String line) {
    return line.substring(0, line.length() - END) + "}";
  }

  private static String textOf(Statement statement) {
    return "{\"type\":\""
        + typeOf(statement.getClass())
        + "\","
        + STRICT.writeValueAsString(statement).substring(1);
  }

  private static String domainOf(Statement statement) {
    return "stayline/room/" + typeOf(statement.getClass()) + "/1";
  }

  private static String typeOf(Class<?> type) {
    String name = type.getSimpleName();
    return Character.toLowerCase(name.charAt(0)) + name.substring(1);
  }

  private static Stream<Class<?>> recordsUnder(Class<?> type) {
    return type.isSealed()
        ? Stream.of(type.getPermittedSubclasses()).flatMap(Signed::recordsUnder)
        : Stream.of(type);
  }
}
