package dev.stayline.operation;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.store.StoreException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Every operation with its handler. Validation and the role check happen here, and so are the same
 * on every door. It is filled before the doors open, and only read afterwards.
 */
public final class Catalogue {
  private static final Logger LOG = System.getLogger(Catalogue.class.getName());

  /** Carries out an operation. It is called on a door's event loop, and must not block. */
  interface Handler<I, O> {
    CompletableFuture<O> handle(I input, Call call);
  }

  private record Entry<I extends Record, O extends Record>(
      Operation<I, O> operation, Handler<I, O> handler) {}

  private final Map<String, Entry<?, ?>> entries = new LinkedHashMap<>();

  <I extends Record, O extends Record> void add(Operation<I, O> operation, Handler<I, O> handler) {
    if (entries.put(operation.name(), new Entry<>(operation, handler)) != null) {
      throw new IllegalStateException(operation.name() + " has two handlers");
    }
  }

  public List<Operation<?, ?>> operations() {
    return entries.values().stream().<Operation<?, ?>>map(Entry::operation).toList();
  }

  /** Calls an operation by name. Every failure arrives through the future. */
  public CompletableFuture<? extends Record> call(String name, JsonNode params, Call call) {
    Entry<?, ?> entry = entries.get(name);
    if (entry == null) {
      return failedFuture(
          ErrorCode.UNKNOWN_METHOD.because(
              "There is no operation '%s'; `stayline call` lists them",
              Content.excerpt(name, 100)));
    }
    return bindAndCall(entry.operation(), params, call);
  }

  private <I extends Record, O extends Record> CompletableFuture<O> bindAndCall(
      Operation<I, O> operation, JsonNode params, Call call) {
    return call(operation, () -> Binder.bind(operation, params), call);
  }

  /**
   * Calls an operation for a door that has its own messages. Input is built after the role check.
   */
  @SuppressWarnings("unchecked")
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, Supplier<I> input, Call call) {
    try {
      call.device().require(operation.role(), operation.name());
      I bound = input.get();
      if (operation.role() != Role.OBSERVER
          && bound instanceof AboutSession about
          && call.attachments() != null
          && call.attachments().isObserving(about.sessionId())) {
        throw ErrorCode.FORBIDDEN.because(
            "This connection only observes that session. Attach to drive first");
      }
      return ((Entry<I, O>) requireNonNull(entries.get(operation.name())))
          .handler()
          .handle(bound, call);
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  /**
   * Says what a caller may be told of a failure. The text of an unexpected one stays in the log.
   */
  public static Failure failureOf(Throwable thrown) {
    Optional<StaylineException> typed = StaylineException.in(thrown);
    if (typed.isPresent()) {
      return typed.get().failure();
    }
    Throwable cause =
        thrown instanceof CompletionException && thrown.getCause() != null
            ? thrown.getCause()
            : thrown;
    if (cause instanceof CancellationException) {
      return ErrorCode.CANCELLED.because("The request was cancelled").failure();
    }
    if (cause instanceof StoreException) {
      return ErrorCode.STORAGE_FAILED.because("Storage failed: %s", cause.getMessage()).failure();
    }
    LOG.log(Level.ERROR, "An operation failed", cause);
    return ErrorCode.INTERNAL.because("The gateway failed; its log has the details").failure();
  }
}
