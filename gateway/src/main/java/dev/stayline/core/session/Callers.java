package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Those who wait for a session's answer. Any thread may add one; the rest is for its mailbox. */
final class Callers {
  /** One of them. */
  static final class Caller<T> {
    final CompletableFuture<T> outcome = new CompletableFuture<>();
  }

  private final Set<Caller<?>> unanswered = ConcurrentHashMap.newKeySet();

  /** Those whose commands the session in memory has seen. */
  private final Set<Caller<?>> served = new LinkedHashSet<>();

  <T> Caller<T> add() {
    Caller<T> caller = new Caller<>();
    unanswered.add(caller);
    return caller;
  }

  boolean isEmpty() {
    return unanswered.isEmpty();
  }

  void markServed(Caller<?> caller) {
    served.add(caller);
  }

  <T> void answer(Caller<T> caller, @Nullable T value, @Nullable Throwable failure) {
    served.remove(caller);
    unanswered.remove(caller);
    var _ =
        failure == null
            ? caller.outcome.complete(requireNonNull(value))
            : caller.outcome.completeExceptionally(failure);
  }

  /** For when the session in memory is dropped. The others' commands have yet to run. */
  void failServed(Throwable why) {
    List.copyOf(served).forEach(caller -> answer(caller, null, why));
  }
}
