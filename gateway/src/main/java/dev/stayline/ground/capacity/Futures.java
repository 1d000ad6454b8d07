package dev.stayline.ground.capacity;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@link CompletableFuture} lacks. */
public final class Futures {
  private Futures() {}

  public static CompletableFuture<Void> allOf(Stream<? extends CompletableFuture<?>> futures) {
    return CompletableFuture.allOf(futures.toArray(CompletableFuture[]::new));
  }

  /** Returns an action for {@code whenComplete} that gives {@code target} the same outcome. */
  public static <T> BiConsumer<T, @Nullable Throwable> into(CompletableFuture<T> target) {
    return (value, failure) -> {
      var _ = failure == null ? target.complete(value) : target.completeExceptionally(failure);
    };
  }

  /** Says whether a failure, however it is wrapped, has this code. */
  public static boolean failedWith(ErrorCode code, @Nullable Throwable failure) {
    return StaylineException.in(failure).filter(typed -> typed.is(code)).isPresent();
  }
}
