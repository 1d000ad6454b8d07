package dev.stayline.core.access;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredDevice;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.AccessOperations.RenewToken;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.proof.Chain;
import java.util.concurrent.CompletableFuture;

/**
 * Replaces the tokens that Stayline 0.1.0 kept in a cookie, which browsers sent to every port of
 * the host. The page proves itself by its device's id, which was never in a cookie. Nothing here
 * blocks.
 */
public record TokenRenewal(Devices devices) {
  static final String BROWSER = "browser";
  static final String BROWSER_PREFIX = "stl_web_";
  private static final int OLD_LENGTH = 47;

  /** Says whether a token may have been in such a cookie, and so is good only for renewing. */
  static boolean isOutdated(StoredDevice device, String token) {
    return device.kind().equals(BROWSER) && token.length() == OLD_LENGTH;
  }

  /** The new token follows from the request, so a repeat after a lost answer gets the same one. */
  public CompletableFuture<IssuedToken> renew(RenewToken request, Device caller) {
    StoredDevice device =
        devices
            .find(request.deviceId())
            .filter(found -> !found.hasEndedAt(devices.now()))
            .orElseThrow(TokenRenewal::refusal);
    String next = BROWSER_PREFIX + Chain.hash(request.token() + " " + request.nonce());
    String nextHash = Chain.hash(next);
    if (device.tokenHash().equals(nextHash)) {
      return completedFuture(issued(device, next));
    }
    if (!device.tokenHash().equals(Chain.hash(request.token()))) {
      throw refusal();
    }
    if (!isOutdated(device, request.token())) {
      return completedFuture(issued(device, request.token()));
    }
    Device author =
        new Device(device.id(), device.name(), device.role(), null, caller.address(), null);
    return devices
        .changeOnceStored(
            device.id(),
            old -> old.withTokenHash(nextHash),
            Write.together(
                new Write.ReplaceToken(device.id(), device.tokenHash(), nextHash),
                author.audit("device.renewed", device.id(), null, device.name())))
        .thenApply(_ -> issued(device, next))
        .exceptionallyCompose(failure ->
            failedFuture(
                StaylineException.unwrapped(failure) instanceof StoreException.Conflict
                    ? refusal()
                    : failure));
  }

  private static IssuedToken issued(StoredDevice device, String token) {
    return new IssuedToken(device.id(), device.name(), device.role(), token);
  }

  private static StaylineException refusal() {
    return ErrorCode.UNAUTHENTICATED.because(
        "This sign-in cannot be renewed. `stayline pair` or `stayline open` makes a new one");
  }
}
