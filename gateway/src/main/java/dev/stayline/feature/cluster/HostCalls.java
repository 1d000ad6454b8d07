package dev.stayline.feature.cluster;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.client.HttpCalls;
import dev.stayline.core.access.Device;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * Calls other hosts for callers that have no connection, and for this gateway itself. Thread-safe.
 */
public final class HostCalls {
  private static final Logger LOG = System.getLogger(HostCalls.class.getName());

  /**
   * How long a host that is slow, but still has its lease, can hold up a placement or a change to
   * devices.
   */
  public static final Duration PATIENCE = Duration.ofSeconds(2);

  private static final long RETRY_MILLIS = 20;
  private static final List<ErrorCode> TRANSPORT_ERRORS =
      List.of(
          ErrorCode.CONNECTION_LOST,
          ErrorCode.UNREACHABLE,
          ErrorCode.UNTRUSTED_CERTIFICATE,
          ErrorCode.UNAUTHENTICATED);

  private record Waiting(StoredHost host, CompletableFuture<?> result) {}

  private final Hosts hosts;
  private final HostCredentials credentials;
  private final Executor readers;
  private final Set<Waiting> waiting = ConcurrentHashMap.newKeySet();

  public HostCalls(Hosts hosts, HostCredentials credentials, Executor readers) {
    this.hosts = hosts;
    this.credentials = credentials;
    this.readers = readers;
  }

  static StaylineException unreachable(StoredHost host, String why) {
    return ErrorCode.HOST_UNREACHABLE.because(
        "The host %s is unreachable: %s. What is stored can still be read; try again when it is back",
        host.name(), why);
  }

  static StaylineException lapsed(StoredHost host) {
    return unreachable(host, "it has stopped, or lost its lease");
  }

  /**
   * Reports a failure to reach a host as {@code host-unreachable}, and leaves its own errors alone.
   */
  static Throwable asUnreachable(StoredHost host, Throwable failure) {
    return StaylineException.in(failure)
        .filter(why -> TRANSPORT_ERRORS.stream().anyMatch(why::is))
        .<Throwable>map(why ->
            unreachable(
                host,
                why.is(ErrorCode.UNAUTHENTICATED)
                    ? "it refuses this host, whose lease it has not seen or whose clock is far off"
                    : why.is(ErrorCode.CONNECTION_LOST)
                        ? "the connection broke, and the call may have taken effect"
                        : why.getMessage()))
        .orElse(failure);
  }

  /** Cancelling the result gives the call up. */
  public <I extends Record, O extends Record> CompletableFuture<O> call(
      StoredHost host, Device device, Operation<I, O> operation, I input) {
    if (!host.live()) {
      return failedFuture(lapsed(host));
    }
    CompletableFuture<O> result = new CompletableFuture<>();
    Waiting entry = new Waiting(host, result);
    waiting.add(entry);
    CompletableFuture<O> sent =
        HttpCalls.call(credentials.endpoint(host, device, null), operation, input);
    var _ =
        sent.exceptionallyCompose(failure -> failedFuture(asUnreachable(host, failure)))
            .whenComplete(Futures.into(result));
    var _ =
        result.whenComplete((_, _) -> {
          waiting.remove(entry);
          sent.cancel(true);
        });
    return result;
  }

  /** Ends the calls to hosts that have lost their leases. */
  public void reconcile() {
    waiting.stream()
        .filter(call -> hosts.find(call.host().id()).filter(StoredHost::live).isEmpty())
        .forEach(call -> call.result().completeExceptionally(lapsed(call.host())));
  }

  /**
   * Returns a journal whose commits the other hosts hear of. A change to devices, codes or settings
   * completes only when they have taken it in, so that a new token works on all at once and a
   * revoked one on none.
   */
  public Journal announcing(Journal journal) {
    return new Journal() {
      @Override
      public CompletableFuture<None> write(Write write) {
        return write(write, () -> {});
      }

      @Override
      public CompletableFuture<None> write(Write write, Runnable onStored) {
        CompletableFuture<None> stored = journal.write(write, onStored);
        var _ = stored.thenRun(hosts::committed);
        return write.isCachedByHosts() ? stored.thenCompose(_ -> sync()) : stored;
      }
    };
  }

  /**
   * Has every live host catch up. It never fails: one that does not answer catches up by itself,
   * and refuses all calls if it cannot.
   */
  public CompletableFuture<None> sync() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    return CompletableFuture.supplyAsync(hosts::refresh, readers)
        .thenCompose(all ->
            Futures.allOf(
                all.stream()
                    .filter(host -> host.live() && !hosts.isSelf(host))
                    .map(host -> sync(host, deadline))))
        .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .handle((_, failure) -> {
          if (failure != null) {
            LOG.log(Level.DEBUG, "A host has not confirmed a change", failure);
          }
          return None.NONE;
        });
  }

  /** A host that has only just heard of this one refuses it for a moment. */
  private CompletableFuture<None> sync(StoredHost host, long deadline) {
    return HttpCalls.call(
            credentials.endpoint(host, Device.LOCAL, null), HostOperations.SYNC, None.NONE)
        .orTimeout(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionallyComposeAsync(
            failure ->
                Futures.failedWith(ErrorCode.UNAUTHENTICATED, failure)
                        && System.nanoTime() - deadline < 0
                    ? sync(host, deadline)
                    : failedFuture(failure),
            CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS));
  }
}
