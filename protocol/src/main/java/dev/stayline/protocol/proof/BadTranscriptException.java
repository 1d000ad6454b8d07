package dev.stayline.protocol.proof;

/** A transcript does not verify. The message is meant for the user. */
public final class BadTranscriptException extends Exception {
  private static final long serialVersionUID = 1;

  private final long seq;

  public BadTranscriptException(long seq, String message) {
    super(message);
    this.seq = seq;
  }

  /** Returns the first event that cannot be trusted, or 0 if the fault is in the header. */
  public long seq() {
    return seq;
  }
}
