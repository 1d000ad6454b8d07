package dev.stayline.core.access;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.store.StoredDevice;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.ShareLink;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.OneLine;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes new devices. A token is 256 random bits, so a plain hash protects it. Thread-safe. */
public record TokenIssuer(Devices devices) {
  private static final Duration STANDARD_SHARE = Duration.ofDays(1);
  private static final SecureRandom RANDOM = new SecureRandom();

  public CompletableFuture<IssuedToken> createToken(String name, Role role, Device by) {
    return issue(
        new NewDevice(name, "token", role, by.id(), null, null),
        id -> List.of(by.audit("token.created", id, null, "%s, as %s".formatted(name, role))));
  }

  /** Returns the token of a share link, and when it expires. */
  public CompletableFuture<ShareLink> share(
      CreateShare request, Device by, Function<String, AccessLink> link) {
    Role role = requireNonNullElse(request.role(), Role.OBSERVER);
    String name = requireNonNullElse(request.name(), "guest");
    Instant expiry =
        devices
            .now()
            .plus(
                request.seconds() == null ? STANDARD_SHARE : Duration.ofSeconds(request.seconds()));
    return issue(
            new NewDevice(name, "share", role, by.id(), request.sessionId(), expiry),
            id ->
                List.of(
                    by.audit(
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

  /** What a device is made from. */
  record NewDevice(
      String name,
      String kind,
      Role role,
      String createdBy,
      @Nullable String sessionId,
      @Nullable Instant expiresAt) {}

  /** Stores a new device in one commit with whatever {@code beside} gives for its id. */
  CompletableFuture<IssuedToken> issue(NewDevice request, Function<String, List<Write>> beside) {
    byte[] secret = new byte[32];
    RANDOM.nextBytes(secret);
    String token =
        (request.kind().equals(TokenRenewal.BROWSER) ? TokenRenewal.BROWSER_PREFIX : "stl_")
            + Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
    StoredDevice device =
        new StoredDevice(
            Ids.next(),
            OneLine.of(request.name()),
            request.kind(),
            request.role(),
            Chain.hash(token),
            devices.now(),
            request.createdBy(),
            request.sessionId(),
            request.expiresAt(),
            null,
            null,
            false,
            false);
    return devices
        .add(device, beside.apply(device.id()))
        .thenApply(_ -> new IssuedToken(device.id(), device.name(), device.role(), token));
  }
}
