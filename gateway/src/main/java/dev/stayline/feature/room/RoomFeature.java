package dev.stayline.feature.room;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.Devices;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.ground.store.StoredLoss;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.room.relay.Relay;
import dev.stayline.room.service.GatewayLookup;
import dev.stayline.room.service.RoomLimits;
import dev.stayline.room.service.RoomService;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Live rooms: their service, with the gateway's own relay or one that runs alone. */
public final class RoomFeature implements AutoCloseable {
  public static final Declarations DECLARATIONS =
      Declarations.of(RoomOperations.class, RelayOperations.class)
          .withSettings("rooms", RoomSettings::read);

  private static final Logger LOG = System.getLogger(RoomFeature.class.getName());

  private final ExecutorService thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          ThreadHealth.threads("rooms"),
          new ThreadPoolExecutor.DiscardPolicy());
  private final RoomService service;
  private final @Nullable OwnRelay own;
  private final Store store;
  private final RelayHandlers outside;

  /** Whether the rooms are this host's to write. */
  private volatile boolean keeping;

  /** A relay in the gateway's process. */
  public interface OwnRelay extends AutoCloseable {
    /** Blocks. */
    RelayAddress address();

    /** Passes media on to the host that keeps the rooms, or with null serves them here. */
    void divertTo(@Nullable StoredHost keeper);

    void restart();

    @Override
    void close();
  }

  /** Opens an {@link OwnRelay}, which reports each of its starts. */
  public interface RelayDoor {
    OwnRelay open(Consumer<Relay> onStart);
  }

  private RoomFeature(Core core, @Nullable RelayDoor door) {
    Limits limits = core.limits();
    store = core.store();
    service =
        new RoomService(
            new RoomTable(store, core.journal()),
            new StoredStanding(core.devices(), store),
            core.key(),
            InstantSource.system(),
            new RoomLimits(
                limits.amount(Limit.OPEN_ROOMS),
                limits.amount(Limit.ROOM_MEMBERS),
                limits.amount(Limit.ROOM_RECORDS)),
            thread);
    own =
        door != null && core.config().settings(RoomSettings.class).relayUrl() == null
            ? door.open(relay -> relay.serve(service.attach(relay)))
            : null;
    outside = new RelayHandlers(service, own != null);
  }

  /** With no {@code door}, media need a relay that runs alone. */
  public static void install(Core core, @Nullable RelayDoor door) {
    core.lifetime().closeEarly(new RoomFeature(core, door)).addTo(core);
  }

  private void addTo(Core core) {
    outside.addTo(core.catalogue());
    new RoomHandlers(
            core,
            service,
            () -> Optional.ofNullable(own).map(OwnRelay::address).or(outside::address))
        .addTo(core.catalogue());
    core.feeds()
        .onEnd(sessionId -> {
          if (keeping) {
            report(service.sessionEnded(sessionId));
          }
        });
    core.devices().onEnd((_, _) -> report(service.sweep()));
    core.every(1, () -> report(service.sweep()));
    core.hosts().followRoomKeeper(this::keptBy);
  }

  /** Takes up the rooms as they are stored. */
  private void keep() {
    keeping = true;
    report(service.forget());
    report(service.reconcile());
    StoredLoss.in(store)
        .ifPresent(loss ->
            report(service.closeOpenedBefore(Instant.ofEpochMilli(loss.at()), Device.LOCAL.id())));
  }

  private synchronized void keptBy(@Nullable StoredHost keeper, boolean self) {
    if (own != null) {
      own.divertTo(self ? null : keeper);
    }
    if (self && !keeping) {
      keep();
    } else if (!self && keeping) {
      keeping = false;
      report(service.forget());
      outside.dismiss();
      Optional.ofNullable(own).ifPresent(OwnRelay::restart);
    }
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
    if (own != null) {
      own.close();
    }
    thread.shutdown();
    thread.awaitTermination(2, TimeUnit.SECONDS);
  }

  private record StoredStanding(Devices devices, Store store) implements GatewayLookup {
    @Override
    public boolean isActive(String deviceId) {
      return devices.isActive(deviceId);
    }

    @Override
    public boolean isObserver(String deviceId) {
      return devices.isObserver(deviceId);
    }

    @Override
    public GatewayLookup.SessionStatus sessionStatus(String sessionId, Instant asOf) {
      return store
          .session(sessionId)
          .map(session -> session.row().summary())
          .filter(session -> !Instant.parse(session.createdAt()).isAfter(asOf))
          .map(session ->
              session.state() == SessionState.CLOSED
                  ? GatewayLookup.SessionStatus.CLOSED
                  : GatewayLookup.SessionStatus.OPEN)
          .orElse(GatewayLookup.SessionStatus.GONE);
    }
  }
}
