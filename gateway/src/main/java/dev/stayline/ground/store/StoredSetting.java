package dev.stayline.ground.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * One row of {@code settings}, which several hosts may change at once. Thread-safe.
 *
 * @param <T> what its JSON is read as
 */
public final class StoredSetting<T> {
  private static final int MAX_ATTEMPTS = 50;

  /** A new value, and what is to be stored in the same commit. */
  public record Edit<T>(T value, List<Write> beside) {}

  private final Store store;
  private final Journal journal;
  private final String name;
  private final Function<Optional<String>, T> parse;

  /**
   * The last change, which the next one waits for, so that only other hosts can get in between.
   * Guarded by this.
   */
  private CompletableFuture<None> changing = completedFuture(None.NONE);

  public StoredSetting(
      Store store, Journal journal, String name, Function<Optional<String>, T> parse) {
    this.store = store;
    this.journal = journal;
    this.name = name;
    this.parse = parse;
  }

  /** Blocks. */
  public T read() {
    return parse.apply(store.setting(name));
  }

  /**
   * Reads the value, edits it, and stores the result unless the row has changed meanwhile, in which
   * case it starts again.
   *
   * @param edit may block, refuse, and be called several times. It returns nothing to change
   *     nothing
   * @param onStored gets the new value as soon as that is synced
   */
  public synchronized CompletableFuture<None> change(
      Function<T, Optional<Edit<T>>> edit, Consumer<T> onStored, Executor readers) {
    changing =
        changing.handle((_, _) -> None.NONE).thenCompose(_ -> attempt(edit, onStored, readers, 1));
    return changing.copy();
  }

  /**
   * As {@link #change}, and blocks until that is done. Nothing is committed if the edit changes
   * nothing and nothing goes beside it.
   */
  public void changeAndWait(UnaryOperator<T> edit, List<Write> beside) {
    for (int number = 1; ; number++) {
      Optional<String> stored = store.setting(name);
      T before = parse.apply(stored);
      Edit<T> after = new Edit<>(edit.apply(before), beside);
      try {
        if (!Objects.equals(after.value(), before) || !beside.isEmpty()) {
          journal.write(writeOf(stored, after)).join();
        }
        return;
      } catch (CompletionException e) {
        if (!(e.getCause() instanceof StoreException.Conflict) || number == MAX_ATTEMPTS) {
          throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
      }
    }
  }

  private Write writeOf(Optional<String> before, Edit<T> after) {
    return Write.together(
        new Write.PutSetting(
            name, before.orElse(null), Json.MAPPER.writeValueAsString(after.value())),
        new Write.Together(after.beside()));
  }

  private CompletableFuture<None> attempt(
      Function<T, Optional<Edit<T>>> edit, Consumer<T> onStored, Executor readers, int number) {
    return CompletableFuture.supplyAsync(() -> store.setting(name), readers)
        .thenComposeAsync(
            before ->
                edit.apply(parse.apply(before))
                    .map(after ->
                        journal.write(writeOf(before, after), () -> onStored.accept(after.value())))
                    .orElseGet(() -> completedFuture(None.NONE)),
            readers)
        .exceptionallyCompose(failure ->
            StaylineException.unwrapped(failure) instanceof StoreException.Conflict
                    && number < MAX_ATTEMPTS
                ? attempt(edit, onStored, readers, number + 1)
                : failedFuture(failure));
  }
}
