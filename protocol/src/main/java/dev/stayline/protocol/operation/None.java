package dev.stayline.protocol.operation;

/** No parameters, or no result: an empty object on the wire. */
public record None() {
  public static final None NONE = new None();
}
