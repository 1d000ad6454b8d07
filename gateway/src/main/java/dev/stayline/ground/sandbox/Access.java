package dev.stayline.ground.sandbox;

/** What a confined program may do with a path. Each allows more than the one before. */
public enum Access {
  HIDDEN,
  READ,
  WRITE;

  public boolean includes(Access other) {
    return compareTo(other) >= 0;
  }
}
