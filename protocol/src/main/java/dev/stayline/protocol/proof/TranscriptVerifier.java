package dev.stayline.protocol.proof;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.SessionSigned;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.Collection;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks an exported session line by line. Nothing that it has returned is proven until {@link
 * #finish} has passed.
 */
public final class TranscriptVerifier {
  private static final int HEAD_DIGITS = 64;
  private static final int SIGNATURE_DIGITS = 128;

  private final Collection<VerifyingKey> trusted;
  private final TranscriptLines.Header header;
  private final Chain chain;
  private long seq;
  private long signedUpTo;
  private boolean turnJustEnded;
  private boolean turnUnsigned;

  /** Checks the first line. Lines are given without their line feeds. */
  public TranscriptVerifier(byte[] firstLine, Collection<VerifyingKey> trusted)
      throws BadTranscriptException {
    this.trusted = trusted;
    this.header = readHeader(firstLine, trusted);
    this.chain = new Chain(Chain.originOf(header.sessionId()));
  }

  private static TranscriptLines.Header readHeader(byte[] line, Collection<VerifyingKey> trusted)
      throws BadTranscriptException {
    String signature = TranscriptLines.added(line, TranscriptLines.SIGNATURE, SIGNATURE_DIGITS);
    if (signature == null) {
      throw new BadTranscriptException(
          0, "The first line is not the header that `stayline export` writes");
    }
    byte[] json = TranscriptLines.without(line, TranscriptLines.SIGNATURE, SIGNATURE_DIGITS);
    if (trusted.stream().anyMatch(key -> key.verifies(TranscriptLines.DOMAIN, json, signature))) {
      return Json.MAPPER.readValue(json, TranscriptLines.Header.class);
    }
    Matcher claimed =
        Pattern.compile("\"key\":\"([0-9a-f]{64})\"}$").matcher(new String(json, UTF_8));
    throw new BadTranscriptException(
        0,
        claimed.find() && !trusted.contains(new VerifyingKey(claimed.group(1)))
            ? "It claims to be signed by another key, " + claimed.group(1)
            : "The header has been changed: its signature does not match");
  }

  public TranscriptLines.Header header() {
    return header;
  }

  public Event next(byte[] line) throws BadTranscriptException {
    if (++seq > header.events()) {
      throw new BadTranscriptException(
          seq, "A line has been added after the last event, %d".formatted(header.events()));
    }
    String head = TranscriptLines.added(line, TranscriptLines.HEAD, HEAD_DIGITS);
    if (head == null) {
      throw changed();
    }
    byte[] json = TranscriptLines.without(line, TranscriptLines.HEAD, HEAD_DIGITS);
    String before = chain.head();
    chain.add(json, 0, json.length);
    try {
      Event event = Json.MAPPER.readValue(json, Event.class);
      if (event.seq() > seq
          && event.seq() <= header.events()
          && event.payload() instanceof EventsLost lost
          && lost.after() == seq - 1) {
        seq = event.seq();
      }
      if (event.seq() != seq) {
        throw new BadTranscriptException(
            seq,
            "Event %d is missing or out of place: its line holds event %d"
                .formatted(seq, event.seq()));
      }
      if (!head.equals(chain.head())) {
        throw changed();
      }
      checkSignature(event, before);
      return event;
    } catch (RuntimeException unreadable) {
      throw changed();
    }
  }

  /**
   * Returns the last event that was signed when it happened. Later ones were signed only at the
   * export.
   */
  public long signedUpTo() {
    return signedUpTo;
  }

  /**
   * Each turn was signed as it ended, which an edit of the database cannot redo without the key.
   */
  private void checkSignature(Event event, String headBefore) throws BadTranscriptException {
    EventData data = event.payload();
    if (data instanceof SessionSigned(SignedHead signed)) {
      if (!trusted.contains(new VerifyingKey(signed.key()))) {
        throw new BadTranscriptException(
            signedUpTo + 1,
            "Events %d to %d claim to be signed by another key, %s"
                .formatted(signedUpTo + 1, seq, Excerpt.of(signed.key(), HEAD_DIGITS)));
      }
      if (!signed.vouchesFor(seq - 1, headBefore, trusted)) {
        throw rewritten();
      }
      signedUpTo = seq;
      turnUnsigned = false;
    } else if (turnJustEnded || (turnUnsigned && data instanceof TurnStarted)) {
      throw rewritten();
    }
    turnUnsigned |= data instanceof TurnStarted;
    turnJustEnded = data instanceof TurnEnded;
  }

  public void finish() throws BadTranscriptException {
    if (seq < header.events()) {
      throw new BadTranscriptException(
          seq + 1,
          "The end has been cut off: events %d to %d are missing"
              .formatted(seq + 1, header.events()));
    }
    if (turnJustEnded || !chain.head().equals(header.head())) {
      throw rewritten();
    }
  }

  private BadTranscriptException changed() {
    return new BadTranscriptException(seq, "Event %d has been changed".formatted(seq));
  }

  private BadTranscriptException rewritten() {
    return new BadTranscriptException(
        signedUpTo + 1,
        "Events %d to %d are not those that were signed, though their hashes were made to fit"
            .formatted(signedUpTo + 1, seq));
  }
}
