package dev.stayline.feature.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.HostOperations.AskFit;
import dev.stayline.protocol.operation.HostOperations.Fit;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the host for a new session, and says how well this one would do. Thread-safe. */
public final class Placement {
  private record Offer(StoredHost host, Fit fit) {}

  private final @Nullable Cluster cluster;
  private final Core core;
  private final LocalFolders folders;

  /** Sessions that are on their way to a host, which the store may not show yet. By identity. */
  private final Map<CreateSession, StoredHost> placed =
      Collections.synchronizedMap(new IdentityHashMap<>());

  private final AtomicInteger starting = new AtomicInteger();

  Placement(Core core, @Nullable Cluster cluster, LocalFolders folders) {
    this.core = core;
    this.cluster = cluster;
    this.folders = folders;
  }

  /** Blocks. */
  Fit fit(AskFit request, Device device) {
    int load =
        (int)
            (1_000_000L
                * (core.supervisor().running() + starting.get())
                / core.supervisor().capacity());
    try {
      if (cluster != null) {
        requireNotDraining(cluster.hosts().self());
      }
      var _ = folders.pin(request.cwd(), true, device);
      core.roster().requireStartable(request.agent(), request.cwd());
      return new Fit(null, load);
    } catch (StaylineException e) {
      return new Fit(e.failure(), load);
    }
  }

  private static StoredHost requireNotDraining(StoredHost host) {
    if (host.draining()) {
      throw ErrorCode.HOST_DRAINING.because(
          "The host %s is draining, and takes no new sessions until `stayline hosts resume`",
          host.name());
    }
    return host;
  }

  /** Counts a session towards this host's load from before it has a process. */
  <T> CompletableFuture<T> counted(Supplier<CompletableFuture<T>> creation) {
    starting.incrementAndGet();
    CompletableFuture<T> created = completedFuture(None.NONE).thenCompose(_ -> creation.get());
    var _ = created.whenComplete((_, _) -> starting.decrementAndGet());
    return created;
  }

  /** Blocks. */
  Optional<StoredHost> hostOf(@Nullable String sessionId) {
    if (sessionId == null) {
      return Optional.empty();
    }
    Optional<StoredHost> pending;
    synchronized (placed) {
      pending =
          placed.entrySet().stream()
              .filter(entry -> sessionId.equals(entry.getKey().sessionId()))
              .map(Map.Entry::getValue)
              .findFirst();
    }
    return requireNonNull(cluster).hosts().ofSession(sessionId).or(() -> pending);
  }

  /** Call {@link #finished} when the creation has ended, however it did. */
  CompletableFuture<StoredHost> place(CreateSession request, Device device) {
    Hosts hosts = requireNonNull(cluster).hosts();
    if (device.isAgent()) {
      // A child works in its parent's folder.
      return core.read(() -> note(request, hosts.self()));
    }
    return completedFuture(request)
        .thenComposeAsync(
            _ ->
                hostOf(request.sessionId())
                    .or(() ->
                        Optional.ofNullable(request.host())
                            .map(hosts::named)
                            .map(Placement::requireNotDraining))
                    .map(host -> completedFuture(note(request, host)))
                    .orElseGet(() -> leastLoaded(request, device, hosts)),
            core.readers());
  }

  void finished(CreateSession request) {
    placed.remove(request);
  }

  private StoredHost note(CreateSession request, StoredHost host) {
    placed.put(request, host);
    return host;
  }

  private CompletableFuture<StoredHost> leastLoaded(
      CreateSession request, Device device, Hosts hosts) {
    AskFit question = new AskFit(request.agent(), request.cwd());
    List<CompletableFuture<Offer>> asked =
        hosts.refresh().stream()
            .filter(host -> host.live() && !hosts.isSelf(host))
            .map(host -> ask(host, device, question))
            .toList();
    Offer own = new Offer(hosts.self(), fit(question, device));
    return Futures.allOf(asked.stream())
        .thenApply(_ -> Stream.concat(Stream.of(own), asked.stream().map(CompletableFuture::join)))
        .thenApply(offers -> choose(request, offers.toList()));
  }

  private CompletableFuture<Offer> ask(StoredHost host, Device device, AskFit question) {
    return requireNonNull(cluster)
        .calls()
        .call(host, device, HostOperations.FIT, question)
        .orTimeout(HostCalls.PATIENCE.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(failure ->
            new Fit(
                StaylineException.in(failure)
                    .orElseGet(
                        () -> ErrorCode.HOST_UNREACHABLE.because("It did not answer in time"))
                    .failure(),
                0))
        .thenApply(fit -> new Offer(host, fit));
  }

  /**
   * This host's offer is the first, and wins a tie. Sessions that are being placed at the same
   * moment are spread out.
   */
  private StoredHost choose(CreateSession request, List<Offer> offers) {
    long oneMore = 1_000_000L / core.supervisor().capacity();
    synchronized (placed) {
      ToLongFunction<Offer> load =
          offer ->
              offer.fit().load()
                  + oneMore
                      * placed.values().stream()
                          .map(StoredHost::id)
                          .filter(offer.host().id()::equals)
                          .count();
      Offer best =
          offers.stream()
              .filter(offer -> offer.fit().refusal() == null)
              .min(Comparator.comparingLong(load))
              .orElseThrow(() -> noHost(offers));
      return note(request, best.host());
    }
  }

  private static StaylineException noHost(List<Offer> offers) {
    Failure own = requireNonNull(offers.getFirst().fit().refusal());
    String all =
        offers.stream()
            .map(offer ->
                offer.host().name() + ": " + requireNonNull(offer.fit().refusal()).message())
            .collect(joining("\n", "No host can take this session.\n", ""));
    return new StaylineException(offers.size() == 1 ? own : new Failure(own.code(), all, null));
  }
}
