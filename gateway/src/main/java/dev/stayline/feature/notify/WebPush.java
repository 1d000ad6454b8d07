package dev.stayline.feature.notify;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.ground.store.StoredSetting;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.operation.NotifyOperations.PushSubscription;
import dev.stayline.protocol.proof.P256;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Devices' push subscriptions, and messages to them. Thread-safe; every method may block. */
public final class WebPush {

  /**
   * A device names the address, so any other would have the gateway post wherever a driver likes.
   */
  private static final Pattern KNOWN_SERVICES =
      Pattern.compile(
          "https://(fcm\\.googleapis\\.com|jmt17\\.google\\.com|[a-z0-9.-]+\\.(push\\.services\\.mozilla\\.com|push\\.apple\\.com|notify\\.windows\\.com))");

  /** A stored format. */
  record Subscriber(String deviceId, PushSubscription subscription) {}

  /** Read each time, since other hosts change it too. */
  private final StoredSetting<List<Subscriber>> subscribers;

  private final Core core;
  private final Vapid vapid;
  private final HttpPoster poster;

  private final SecureRandom random = new SecureRandom();

  WebPush(Core core, Vapid vapid, HttpPoster poster) {
    this.core = core;
    this.vapid = vapid;
    this.poster = poster;

    subscribers = new StoredSetting<>(core.store(), core.journal(), "push", WebPush::parse);
  }

  private static List<Subscriber> parse(Optional<String> json) {
    return List.of(Json.MAPPER.readValue(json.orElse("[]"), Subscriber[].class));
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
            List.of(new Subscriber(device.id(), subscription)))
        .join();
  }

  public None unsubscribe(Device device) {
    return replace(old -> old.deviceId().equals(device.id()), List.of()).join();
  }

  private CompletableFuture<None> replace(Predicate<Subscriber> outdated, List<Subscriber> added) {
    return subscribers.change(
        all -> {
          List<Subscriber> next = new ArrayList<>(all);
          next.removeIf(outdated.or(old -> core.devices().hasEnded(old.deviceId())));
          next.addAll(added);
          return Optional.of(new StoredSetting.Edit<>(next, List.of()));
        },
        _ -> {},
        core.readers());
  }

  public None test(Device device) {
    Subscriber own =
        subscribers.read().stream()
            .filter(each -> each.deviceId().equals(device.id()))
            .findFirst()
            .orElseThrow(() -> ErrorCode.NOT_FOUND.because("This device has no push subscription"));
    HttpPoster.Answer answer =
        send(own, new Notice("Stayline", "Notifications work.", "#/", null, null)).join();
    if (!answer.isTaken()) {
      throw ErrorCode.UNREACHABLE.because("The push service %s", answer.describe());
    }
    return None.NONE;
  }

  Stream<Receiver> receivers() {
    return subscribers.read().stream()
        .filter(each -> core.devices().isActive(each.deviceId()))
        .map(each ->
            new Receiver(
                "push " + each.deviceId(),
                "the push service of the device " + each.deviceId(),
                notice -> send(each, notice)));
  }

  private CompletableFuture<HttpPoster.Answer> send(Subscriber subscriber, Notice notice) {
    try {
      URI endpoint =
          endpointOf(subscriber.subscription())
              .orElseThrow(() -> new IOException("it is not among those allowed"));
      return poster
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
          .thenCompose(answer ->
              answer.status() == 404 || answer.status() == 410
                  ? replace(subscriber::equals, List.of()).handle((_, _) -> answer)
                  : completedFuture(answer));
    } catch (IOException | GeneralSecurityException e) {
      return completedFuture(HttpPoster.Answer.none("nothing was sent: " + e.getMessage()));
    }
  }

  private Optional<URI> endpointOf(PushSubscription subscription) {
    List<String> more = core.config().settings(NotifySettings.class).pushOrigins();
    return NotifySettings.webUrl(subscription.endpoint())
        .filter(url -> {
          String origin = url.getScheme() + "://" + url.getRawAuthority();
          return subscription.endpoint().length() <= 4096
              && (KNOWN_SERVICES.matcher(origin).matches() || more.contains(origin));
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
    return PushEncryption.encrypt(message, point, auth, P256.newKeys(), salt);
  }
}
