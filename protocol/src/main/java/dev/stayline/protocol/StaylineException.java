package dev.stayline.protocol;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** An operation was refused or failed. The message is meant for the user. */
public final class StaylineException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final transient Failure failure;

  public StaylineException(Failure failure) {

    this.failure = failure;
  }

  @Override
  public String getMessage() {
    return failure.message();
  }

  public Failure failure() {
    return failure;
  }

  public String code() {
    return failure.code();
  }

  public boolean is(ErrorCode code) {
    return failure.is(code);
  }

  /** Returns what a future has wrapped, or else the same. */
  public static Throwable unwrapped(Throwable thrown) {
    return thrown instanceof CompletionException && thrown.getCause() != null
        ? thrown.getCause()
        : thrown;
  }

  /** Finds the typed failure inside whatever futures and libraries have wrapped around it. */
  public static Optional<StaylineException> in(@Nullable Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof StaylineException typed) {
        return Optional.of(typed);
      }
    }
    return Optional.empty();
  }

  /** Waits for a result, and throws its failure unwrapped. */
  public static <T> T await(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw in(e).orElseThrow(() -> e);
    }
  }
}
