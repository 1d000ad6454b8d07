package dev.stayline.ground.store;

import org.jspecify.annotations.Nullable;

/** The store could not be read or written. */
public sealed class StoreException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StoreException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }

  /** A write was made on a state that the store no longer has. Nothing of its commit is stored. */
  public static final class Conflict extends StoreException {
    private static final long serialVersionUID = 1;

    public Conflict(String message) {
      super(message, null);
    }
  }
}
