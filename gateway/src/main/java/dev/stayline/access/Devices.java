package dev.stayline.access;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.ShareLink;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.store.Journal;
import dev.stayline.store.Store;
import dev.stayline.store.StoredDevice;
import dev.stayline.store.Write;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Issues tokens, recognises them and ends them. A token is 256 random bits, so a plain hash
 * protects it. Thread-safe, and nothing here blocks after construction.
 */
public final class Devices {
  private static final Duration SEEN_PRECISION = Duration.ofMinutes(10);
  private static final Duration STANDARD_SHARE = Duration.ofDays(1);

  /** Time for a device that has revoked itself to be told that it worked. */
  private static final long FAREWELL_MILLIS = 250;

  /** Hears that a device can act no more. It must not block, and may hear of one twice. */
  public interface Listener {
    void ended(String deviceId, String why);
  }

  private final Journal journal;
  private final InstantSource clock;
  private final SecureRandom random = new SecureRandom();

  /** A change is made here and queued for the journal under one lock, so both see one order. */
  private final Map<String, StoredDevice> byId = new ConcurrentHashMap<>();

  private final Map<String, String> idByTokenHash = new ConcurrentHashMap<>();
  private final Set<String> yetToExpire = ConcurrentHashMap.newKeySet();
  private volatile Listener listener = (_, _) -> {};

  public Devices(Store store, Journal journal, InstantSource clock) {
    this.journal = journal;
    this.clock = clock;
    for (StoredDevice device : store.devices()) {
      admit(device);
      String session = device.sessionId();
      if (session != null && device.isActiveAt(now()) && store.session(session).isEmpty()) {
        sessionDeleted(session);
      }
    }
  }

  /**
   * Takes in what other hosts have changed, and announces the devices that they have revoked.
   * Blocks.
   */
  public void learn(Store store) {
    for (StoredDevice stored : store.devices()) {
      synchronized (this) {
        StoredDevice known = byId.get(stored.id());
        if (known == null || (known.revokedAt() == null && !known.equals(stored))) {
          admit(stored);
          if (stored.revokedAt() != null) {
            listener.ended(stored.id(), "revoked");
          }
        }
      }
    }
  }

  public void onEnd(Listener newListener) {
    listener = newListener;
  }

  public CompletableFuture<IssuedToken> createToken(String name, Role role, Device by) {
    return issue(
        new Applicant(name, "token", role, by.id(), null, null),
        id -> List.of(by.did("token.created", id, null, "%s, as %s".formatted(name, role))));
  }

  /** Returns the token of a share link, and when it expires. */
  public CompletableFuture<ShareLink> share(
      CreateShare request, Device by, Function<String, AccessLink> link) {
    Role role = requireNonNullElse(request.role(), Role.OBSERVER);
    String name = requireNonNullElse(request.name(), "guest");
    Instant expiry =
        now()
            .plus(
                request.seconds() == null ? STANDARD_SHARE : Duration.ofSeconds(request.seconds()));
    return issue(
            new Applicant(name, "share", role, by.id(), request.sessionId(), expiry),
            id ->
                List.of(
                    by.did(
                        "share.created",
                        id,
                        request.sessionId(),
                        "%s, as %s until %s".formatted(name, role, expiry))))
        .thenApply(issued ->
            new ShareLink(
                issued.deviceId(),
                issued.token(),
                link.apply(issued.token()).text(),
                expiry.toString(),
                role));
  }

  /** A device that is yet to be. */
  record Applicant(
      String name,
      String kind,
      Role role,
      String createdBy,
      @Nullable String sessionId,
      @Nullable Instant expiresAt) {}

  /** Stores a new device in one commit with whatever {@code beside} gives for its id. */
  CompletableFuture<IssuedToken> issue(Applicant applicant, Function<String, List<Write>> beside) {
    byte[] secret = new byte[32];
    random.nextBytes(secret);
    String token = "stl_" + Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
    StoredDevice device =
        new StoredDevice(
            Ids.next(),
            applicant.name(),
            applicant.kind(),
            applicant.role(),
            Chain.hash(token),
            now(),
            applicant.createdBy(),
            applicant.sessionId(),
            applicant.expiresAt(),
            null,
            null);
    return journal
        .write(
            Write.together(
                new Write.PutDevice(device), new Write.Together(beside.apply(device.id()))))
        .thenApply(_ -> {
          synchronized (this) {
            if (!byId.containsKey(device.id())) {
              admit(device);
            }
          }
          return new IssuedToken(device.id(), device.name(), device.role(), token);
        });
  }

  private void admit(StoredDevice device) {
    byId.put(device.id(), device);
    idByTokenHash.put(device.tokenHash(), device.id());
    if (device.expiresAt() != null) {
      yetToExpire.add(device.id());
    }
  }

  public Optional<Device> authenticate(String token) {
    return Optional.ofNullable(idByTokenHash.get(Chain.hash(token)))
        .filter(this::isActive)
        .map(this::seen)
        .map(device ->
            new Device(device.id(), device.name(), device.role(), device.sessionId(), null));
  }

  private synchronized StoredDevice seen(String id) {
    StoredDevice device = requireNonNull(byId.get(id));
    if (device.lastSeenAt() == null || device.lastSeenAt().plus(SEEN_PRECISION).isBefore(now())) {
      var _ = journal.write(change(device.seen(now())));
    }
    return device;
  }

  private Write change(StoredDevice device) {
    byId.put(device.id(), device);
    return new Write.PutDevice(device);
  }

  /** Those that are not stored, such as the local user and modules, never end. */
  public boolean isActive(String deviceId) {
    StoredDevice device = byId.get(deviceId);
    return device == null || device.isActiveAt(clock.instant());
  }

  public boolean isObserver(String deviceId) {
    StoredDevice device = byId.get(deviceId);
    return device != null && device.role() == Role.OBSERVER;
  }

  public String nameOf(String deviceId) {
    StoredDevice device = byId.get(deviceId);
    return device == null ? deviceId : device.name();
  }

  /**
   * Takes effect before it is stored, so that a failing disk keeps nobody in. It is safe to repeat.
   */
  public synchronized CompletableFuture<None> revoke(String deviceId, Device by) {
    StoredDevice device = byId.get(deviceId);
    if (device == null) {
      throw ErrorCode.NOT_FOUND.because(
          "There is no device '%s' with a token; `stayline devices` lists them",
          Content.excerpt(deviceId, 64));
    }
    CompletableFuture<None> stored =
        journal.write(
            Write.together(
                change(device.revoked(now())),
                by.did("device.revoked", deviceId, device.sessionId(), device.name())));
    if (deviceId.equals(by.id())) {
      var _ =
          stored.whenCompleteAsync(
              (_, _) -> listener.ended(deviceId, "revoked"),
              CompletableFuture.delayedExecutor(FAREWELL_MILLIS, TimeUnit.MILLISECONDS));
    } else {
      listener.ended(deviceId, "revoked");
    }
    return stored;
  }

  /** Ends a session's share links, since its id may be used again. */
  public synchronized void sessionDeleted(String sessionId) {
    for (StoredDevice device : byId.values()) {
      if (sessionId.equals(device.sessionId()) && device.isActiveAt(now())) {
        var _ = journal.write(change(device.revoked(now())));
        listener.ended(device.id(), "revoked");
      }
    }
  }

  /**
   * Announces what has expired. It is polled, because a timer stands still while a laptop sleeps.
   */
  public void sweep() {
    for (String id : List.copyOf(yetToExpire)) {
      if (!isActive(id) && yetToExpire.remove(id)) {
        listener.ended(id, "expired");
      }
    }
  }

  /** Lists every device that there has been, oldest first. */
  public List<DeviceInfo> list(ToIntFunction<String> connections) {
    return byId.values().stream()
        .sorted(Comparator.comparing(StoredDevice::createdAt))
        .map(device ->
            new DeviceInfo(
                device.id(),
                device.name(),
                device.kind(),
                device.role(),
                device.sessionId(),
                device.createdAt().toString(),
                device.createdBy(),
                text(device.expiresAt()),
                text(device.revokedAt()),
                text(device.lastSeenAt()),
                device.isActiveAt(now()),
                false,
                connections.applyAsInt(device.id())))
        .toList();
  }

  private static @Nullable String text(@Nullable Instant instant) {
    return instant == null ? null : instant.toString();
  }

  Instant now() {
    return clock.instant().truncatedTo(ChronoUnit.MILLIS);
  }
}
