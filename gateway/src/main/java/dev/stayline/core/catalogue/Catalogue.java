package dev.stayline.core.catalogue;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.core.connection.Peer;
import dev.stayline.core.connection.Remote;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.Guests;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.text.Excerpt;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Every operation with its handler. Validation and all checks of access happen here, and so are the
 * same on every door. It is filled before the doors open, and only read afterwards.
 */
public final class Catalogue {
  private static final Logger LOG = System.getLogger(Catalogue.class.getName());

  /** Carries out an operation. It is called on a door's event loop, and must not block. */
  public interface Handler<I, O> {
    CompletableFuture<O> handle(I input, Call call);
  }

  /** Carries out a method that no operation declares, or returns nothing if there is none. */
  public interface Undeclared {
    Optional<CompletableFuture<JsonNode>> call(String name, JsonNode params, Device caller);
  }

  private record Entry<I extends Record, O extends Record>(
      Operation<I, O> operation, Handler<I, O> handler) {}

  private final Map<String, Entry<?, ?>> entries = new LinkedHashMap<>();

  private final OpenConnections connections;

  /** How a call ended: with {@code ok}, or with an error's code. */
  public record Outcome(String operation, String code) {}

  private Routing routing = Routing.HERE;
  private Undeclared undeclared = (_, _, _) -> Optional.empty();
  private final Map<Outcome, LongAdder> outcomes = new ConcurrentHashMap<>();

  public Catalogue(OpenConnections connections) {
    this.connections = connections;
  }

  public void routeWith(Routing others) {
    routing = others;
  }

  public void leaveUndeclaredTo(Undeclared handler) {
    undeclared = handler;
  }

  public Map<Outcome, LongAdder> outcomes() {
    return outcomes;
  }

  /** Registers a new connection. The door must close the result when the connection ends. */
  public ClientConnection connect(
      Device device, String door, Remote remote, ClientConnection.Audience audience) {
    return new ClientConnection(connections, new Peer(device, door, remote), audience);
  }

  public <I extends Record, O extends Record> void addImmediate(
      Operation<I, O> operation, BiFunction<I, Call, O> handler) {
    add(operation, (input, call) -> completedFuture(handler.apply(input, call)));
  }

  public <I extends Record> void addEffect(
      Operation<I, None> operation, BiConsumer<I, Call> handler) {
    addImmediate(
        operation,
        (input, call) -> {
          handler.accept(input, call);
          return None.NONE;
        });
  }

  public <I extends Record, O extends Record> void add(
      Operation<I, O> operation, Handler<I, O> handler) {
    if (entries.put(operation.name(), new Entry<>(operation, handler)) != null) {
      throw new IllegalStateException(operation.name() + " has two handlers");
    }
  }

  /** Tells a listener of each call, just before the operation's handler gets it. */
  public <I extends Record, O extends Record> void before(
      Operation<I, O> operation, BiConsumer<I, Call> listener) {
    Handler<I, O> handler = entryOf(operation).handler();
    entries.put(
        operation.name(),
        new Entry<>(
            operation,
            (input, call) -> {
              listener.accept(input, call);
              return handler.handle(input, call);
            }));
  }

  @SuppressWarnings("unchecked") // An entry is kept under its own operation's name.
  private <I extends Record, O extends Record> Entry<I, O> entryOf(Operation<I, O> operation) {
    Entry<I, O> entry = (Entry<I, O>) entries.get(operation.name());
    if (entry == null) {
      throw ErrorCode.UNKNOWN_METHOD.because("This gateway runs without %s", operation.name());
    }
    return entry;
  }

  /** Says whether a caller with no token may call an operation. */
  public boolean isOpenToAnyone(String name) {
    Entry<?, ?> entry = entries.get(name);
    return entry != null && entry.operation().guests() == Guests.ANYONE;
  }

  /**
   * Says whether a call's reply depends on an agent, a module or a person, and may take any time.
   */
  public boolean mayWaitForEver(String name) {
    Entry<?, ?> entry = entries.get(name);
    return entry == null || entry.operation().mayWaitForEver();
  }

  public List<Operation<?, ?>> operations() {
    return entries.values().stream().<Operation<?, ?>>map(Entry::operation).toList();
  }

  /**
   * Calls an operation, or a module's method, by name. Every failure arrives through the future.
   */
  public CompletableFuture<?> call(String name, JsonNode params, Call call) {
    Entry<?, ?> entry = entries.get(name);
    if (entry != null) {
      return bindAndCall(entry.operation(), params, call);
    }
    try {
      admit(call, Guests.NONE, false);
      routing.requireCurrentDevices(call.device());
      return call.withdrawable(
          undeclared
              .call(name, params, call.device())
              .orElseThrow(() ->
                  ErrorCode.UNKNOWN_METHOD.because(
                      "There is no operation '%s'; `stayline call` lists them",
                      Excerpt.of(name, 100))));
    } catch (StaylineException e) {
      return failedFuture(e);
    }
  }

  private <I extends Record, O extends Record> CompletableFuture<O> bindAndCall(
      Operation<I, O> operation, JsonNode params, Call call) {
    return call(operation, () -> Binder.bind(operation, params), call);
  }

  /**
   * Calls an operation for a door that has its own messages. Input is built after the role check.
   */
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, Supplier<I> input, Call call) {
    CompletableFuture<O> result = checkAndRun(operation, input, call);
    var _ =
        result.whenComplete((_, failure) ->
            outcomes
                .computeIfAbsent(
                    new Outcome(operation.name(), codeOf(failure)), _ -> new LongAdder())
                .increment());
    return result;
  }

  private static String codeOf(@Nullable Throwable failure) {
    return failure == null
        ? "ok"
        : StaylineException.in(failure)
            .flatMap(typed -> ErrorCode.of(typed.code()))
            .map(ErrorCode::code)
            .orElse("other");
  }

  private <I extends Record, O extends Record> CompletableFuture<O> checkAndRun(
      Operation<I, O> operation, Supplier<I> input, Call call) {
    try {
      admit(call, operation.guests(), operation.admitsAgents());
      call.device().require(operation.role(), operation.name());
      I bound = input.get();
      String session = operation.sessionOf(bound);
      requireOwnSession(operation, session, call.device());
      if (operation.changesSession() && session != null) {
        requireRightToChange(operation, session, call.clientConnection());
      }
      Entry<I, O> entry = entryOf(operation);
      return routing.run(operation, bound, call, () -> entry.handler().handle(bound, call));
    } catch (RuntimeException e) {
      return failedFuture(e);
    }
  }

  private static void requireOwnSession(
      Operation<?, ?> operation, @Nullable String session, Device device) {
    String own = device.sessionId();
    boolean ofOneSession = operation.guests() == Guests.OWN_SESSION;
    boolean allowed =
        device.isAgent()
            ? session == null
                ? !ofOneSession
                : operation.changesSession() ? device.hasStarted(session) : device.maySee(session)
            : own == null || !ofOneSession || own.equals(session);
    if (!allowed) {
      throw notAvailable(device);
    }
  }

  /** The refusal is the same whatever else exists, so that its caller learns nothing from it. */
  public static StaylineException notAvailable(Device device) {
    return ErrorCode.NOT_AVAILABLE.because(
        device.isAgent()
            ? "An agent may start sessions, prompt and read those, and read its own. All else is for a person, such as answering an approval"
            : "This device is a share link. It is tied to one session, and cannot do that");
  }

  /** Checked at every call, since a connection may have requests waiting when its device ends. */
  private void admit(Call call, Guests guests, boolean agents) {
    Device device = call.device();
    if ((device.isStranger() && guests != Guests.ANYONE)
        || !connections.devices.isActive(device.id())) {
      throw ErrorCode.UNAUTHENTICATED.because("This device has no valid token");
    }
    if (device.isAgent() ? !agents : device.sessionId() != null && guests == Guests.NONE) {
      throw notAvailable(device);
    }
    if (call.clientConnection() != null && call.clientConnection().peer().isFenced()) {
      throw ErrorCode.NOT_OWNED.because("Another connection has taken over from this one");
    }
  }

  private void requireRightToChange(
      Operation<?, ?> operation, String sessionId, @Nullable ClientConnection connection) {
    if (connection != null
        && connection.modeIn(sessionId).equals(Optional.of(AttachMode.OBSERVE))) {
      throw ErrorCode.FORBIDDEN.because(
          "This connection only observes that session. Attach to drive first");
    }
    if (operation.needsControl()) {
      connections.presence.requireControl(sessionId, connection == null ? null : connection.peer());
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
    Throwable cause = StaylineException.unwrapped(thrown);
    if (cause instanceof CancellationException) {
      return ErrorCode.CANCELLED.because("The request was cancelled").failure();
    }
    if (cause instanceof RejectedExecutionException) {
      // Bounds are kept ahead of the pools, so only one that has been shut down refuses a task.
      return ErrorCode.STOPPING
          .because("The gateway is stopping; try again when it is back")
          .failure();
    }
    if (cause instanceof StoreException) {
      return ErrorCode.STORAGE_FAILED.because("Storage failed: %s", cause.getMessage()).failure();
    }
    LOG.log(Level.ERROR, "An operation failed", cause);
    if (cause instanceof OutOfMemoryError) {
      return ErrorCode.INTERNAL
          .because(
              "The gateway ran out of memory. Try again, or give it a larger heap with -Xmx in STAYLINE_JAVA_OPTS")
          .failure();
    }
    return ErrorCode.INTERNAL.because("The gateway failed; its log has the details").failure();
  }
}
