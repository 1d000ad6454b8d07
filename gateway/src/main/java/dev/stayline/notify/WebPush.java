package dev.stayline.notify;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.access.Device;
import dev.stayline.access.Devices;
import dev.stayline.config.Notify;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.operation.NotifyOperations.PushKey;
import dev.stayline.protocol.operation.NotifyOperations.PushSubscription;
import dev.stayline.store.Journal;
import dev.stayline.store.Store;
import dev.stayline.store.Write;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.net.http.HttpRequest;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Devices' push subscriptions, and messages to them. Thread-safe; every method may block. */
public final class WebPush {
  private static final Logger LOG = System.getLogger(WebPush.class.getName());
  private static final String SETTING = "push";

  /**
   * A device names the address, so any other would have the gateway post wherever a driver likes.
   */
  private static final Pattern KNOWN_SERVICES =
      Pattern.compile(
          "https://(fcm\\.googleapis\\.com|jmt17\\.google\\.com|[a-z0-9.-]+\\.(push\\.services\\.mozilla\\.com|push\\.apple\\.com|notify\\.windows\\.com))");

  /** A stored format. */
  record Subscriber(String deviceId, PushSubscription subscription) {}

  private final Store store;
  private final Journal journal;
  private final Devices devices;
  private final Vapid vapid;
  private final Courier courier;
  private final List<String> moreOrigins;
  private final SecureRandom random = new SecureRandom();

  public WebPush(
      Store store,
      Journal journal,
      Devices devices,
      Vapid vapid,
      Courier courier,
      List<String> moreOrigins) {
    this.journal = journal;
    this.devices = devices;
    this.vapid = vapid;
    this.courier = courier;
    this.moreOrigins = moreOrigins;
    this.store = store;
  }

  /** Read each time, since other hosts change them too. */
  private List<Subscriber> subscribers() {
    return store
        .setting(SETTING)
        .map(json -> List.of(Json.MAPPER.readValue(json, Subscriber[].class)))
        .orElse(List.of());
  }

  public PushKey key() throws IOException {
    return new PushKey(vapid.publicKey());
  }

  public None subscribe(Device device, PushSubscription subscription) {
    if (endpointOf(subscription).isEmpty()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "That is not the address of a known push service. An owner can add its origin to push_origins under [notify]");
    }
    try {
      var _ = encrypt(new byte[0], subscription);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'p256dh' must be a P-256 key and 'auth' 16 bytes, both in base64url");
    }
    return replace(
        old ->
            old.deviceId().equals(device.id())
                || old.subscription().endpoint().equals(subscription.endpoint()),
        List.of(new Subscriber(device.id(), subscription)));
  }

  public None unsubscribe(Device device) {
    return replace(old -> old.deviceId().equals(device.id()), List.of());
  }

  private synchronized None replace(Predicate<Subscriber> outdated, List<Subscriber> added) {
    List<Subscriber> subscribers =
        Stream.concat(
                subscribers().stream()
                    .filter(old -> !outdated.test(old) && devices.isActive(old.deviceId())),
                added.stream())
            .toList();
    return journal
        .write(
            new Write.PutSetting(
                SETTING,
                store.setting(SETTING).orElse(null),
                Json.MAPPER.writeValueAsString(subscribers)))
        .join();
  }

  public None test(Device device) {
    Subscriber own =
        subscribers().stream()
            .filter(each -> each.deviceId().equals(device.id()))
            .findFirst()
            .orElseThrow(() -> ErrorCode.NOT_FOUND.because("This device has no push subscription"));
    int status = send(own, new Notice("Stayline", "Notifications work.", "#/", null, null)).join();
    if (status / 100 != 2) {
      throw ErrorCode.UNREACHABLE.because("The push service %s", Courier.describe(status));
    }
    return None.NONE;
  }

  void sendToAll(Notice notice) {
    for (Subscriber subscriber : subscribers()) {
      if (devices.isActive(subscriber.deviceId())) {
        var _ = send(subscriber, notice);
      }
    }
  }

  private CompletableFuture<Integer> send(Subscriber subscriber, Notice notice) {
    try {
      URI endpoint =
          endpointOf(subscriber.subscription())
              .orElseThrow(() -> new IOException("its push service is not among those allowed"));
      return courier
          .post(
              HttpRequest.newBuilder(endpoint)
                  .header("Authorization", vapid.authorizationFor(endpoint))
                  .header("Content-Encoding", "aes128gcm")
                  .header("Content-Type", "application/octet-stream")
                  .header("TTL", "86400")
                  .header("Urgency", notice.requestId() != null ? "high" : "normal")
                  .POST(
                      HttpRequest.BodyPublishers.ofByteArray(
                          encrypt(Json.bytes(notice), subscriber.subscription()))))
          .thenApply(status -> {
            if (status == 404 || status == 410) {
              var _ = replace(subscriber::equals, List.of());
            } else if (status / 100 != 2) {
              LOG.log(
                  Level.WARNING,
                  "The push service of the device {0} {1}",
                  subscriber.deviceId(),
                  Courier.describe(status));
            }
            return status;
          });
    } catch (IOException | GeneralSecurityException e) {
      LOG.log(
          Level.WARNING,
          "No notification goes to the device {0}: {1}",
          subscriber.deviceId(),
          e.getMessage());
      return completedFuture(Courier.NO_ANSWER);
    }
  }

  private Optional<URI> endpointOf(PushSubscription subscription) {
    return Notify.webUrl(subscription.endpoint())
        .filter(url -> {
          String origin = url.getScheme() + "://" + url.getRawAuthority();
          return subscription.endpoint().length() <= 4096
              && (KNOWN_SERVICES.matcher(origin).matches() || moreOrigins.contains(origin));
        });
  }

  private byte[] encrypt(byte[] message, PushSubscription to) throws GeneralSecurityException {
    byte[] point = Base64.getUrlDecoder().decode(to.p256dh());
    byte[] auth = Base64.getUrlDecoder().decode(to.auth());
    if (point.length != PushEncryption.POINT_BYTES || auth.length != 16) {
      throw new InvalidKeyException("a key has the wrong length");
    }
    byte[] salt = new byte[PushEncryption.SALT_BYTES];
    random.nextBytes(salt);
    return PushEncryption.encrypt(message, point, auth, PushEncryption.newKeys(), salt);
  }
}
