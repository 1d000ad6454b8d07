package dev.stayline.boot;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.feed.Feeds;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.door.moq.RelayProxy;
import dev.stayline.feature.room.RelayHandlers;
import dev.stayline.feature.room.RoomArchive;
import dev.stayline.feature.room.RoomHandlers;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.config.RoomSettings;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.SigningKey;
import dev.stayline.room.service.RoomLimits;
import dev.stayline.room.service.RoomService;
import dev.stayline.room.service.Standing;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Assembles the room service, and the relay unless that runs alone. */
final class RoomServices implements AutoCloseable {
  private static final Logger LOG = System.getLogger(RoomServices.class.getName());

  private final ExecutorService thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().name("rooms").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());
  private final RoomService service;
  private final RoomSettings settings;
  private final @Nullable MediaDoor media;
  private final TrustedKeys keys;
  private final Store store;
  private final RelayHandlers outside;

  /** Whether the rooms are this host's to write. */
  private volatile boolean keeping;

  /** The way to the host that they belong to otherwise. Guarded by this. */
  private RelayProxy.@Nullable Target way;

  RoomServices(
      Config config,
      boolean ownRelay,
      Store store,
      Journal journal,
      Devices devices,
      SigningKey key,
      TrustedKeys keys) {
    Limits limits = config.limits();
    this.settings = config.rooms();
    this.keys = keys;
    this.store = store;
    this.service =
        new RoomService(
            new RoomArchive(store, journal),
            new Around(devices, store),
            key,
            InstantSource.system(),
            new RoomLimits(
                limits.amount(Limit.OPEN_ROOMS),
                limits.amount(Limit.ROOM_MEMBERS),
                limits.amount(Limit.ROOM_RECORDS)),
            thread);
    this.media =
        ownRelay && settings.relayUrl() == null
            ? new MediaDoor(limits, relay -> relay.serve(service.attach(relay)))
            : null;
    this.outside = new RelayHandlers(service, media != null);
  }

  @Nullable MediaDoor media() {
    return media;
  }

  void addTo(
      Catalogue catalogue,
      @Nullable PublicEndpoint endpoint,
      Feeds feeds,
      FileWork work,
      Executor readers) {
    outside.addTo(catalogue);
    MediaDoor own = media;
    new RoomHandlers(
            service,
            own == null || endpoint == null
                ? outside::address
                : () -> Optional.of(endpoint.relayAddress(own, true, settings.quic())),
            keys,
            work,
            readers)
        .addTo(catalogue);
    feeds.onEnd(sessionId -> {
      if (keeping) {
        report(service.sessionEnded(sessionId));
      }
    });
  }

  /** Takes up the rooms as they are stored. */
  void keep() {
    keeping = true;
    report(service.forget());
    report(service.reconcile());
    StoredLoss.in(store)
        .ifPresent(loss ->
            report(service.closeOpenedBefore(Instant.ofEpochMilli(loss.at()), Device.LOCAL.id())));
  }

  /** Hears, again and again, which of several hosts keeps the rooms. Blocks. */
  synchronized void keptBy(@Nullable StoredHost keeper, boolean self) {
    RelayProxy.Target now =
        keeper == null || self
            ? null
            : RelayProxy.Target.of(URI.create(keeper.url()), keeper.fingerprint());
    if (media != null && !Objects.equals(now, way)) {
      media.divert(now == null ? null : new RelayProxy(now));
    }
    way = now;
    if (self && !keeping) {
      keep();
    } else if (!self && keeping) {
      keeping = false;
      report(service.forget());
      outside.dismiss();
      Optional.ofNullable(media).ifPresent(MediaDoor::restart);
    }
  }

  void sweep() {
    report(service.sweep());
  }

  private static void report(CompletableFuture<None> work) {
    var _ =
        work.exceptionally(failure -> {
          LOG.log(Level.WARNING, "A room could not be brought up to date", failure);
          return None.NONE;
        });
  }

  /** Those who are present are recorded as lost, now or at the next start. */
  @Override
  public void close() throws InterruptedException {
    if (media != null) {
      media.close();
    }
    thread.shutdown();
    thread.awaitTermination(2, TimeUnit.SECONDS);
  }

  private record Around(Devices devices, Store store) implements Standing {
    @Override
    public boolean isActive(String deviceId) {
      return devices.isActive(deviceId);
    }

    @Override
    public boolean isObserver(String deviceId) {
      return devices.isObserver(deviceId);
    }

    @Override
    public Standing.Host host(String sessionId, Instant asOf) {
      return store
          .session(sessionId)
          .map(session -> session.row().summary())
          .filter(session -> !Instant.parse(session.createdAt()).isAfter(asOf))
          .map(session ->
              session.state() == SessionState.CLOSED ? Standing.Host.CLOSED : Standing.Host.OPEN)
          .orElse(Standing.Host.GONE);
    }
  }
}
