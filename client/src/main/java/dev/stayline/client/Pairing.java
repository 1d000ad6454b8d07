package dev.stayline.client;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RedeemPairing;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/** Turns a pairing or share link into an endpoint with a token. */
public final class Pairing {
  private Pairing() {}

  /**
   * Redeems a pairing link, which then works no more, or takes the token of a share link. Keep the
   * result: its token is a secret that is never shown again. Blocks.
   */
  public static Endpoint.Remote accept(AccessLink link, String name, String kind) {
    String token =
        link.purpose() == AccessLink.Purpose.SHARE
            ? link.secret()
            : redeem(link, new RedeemPairing(link.secret(), name, kind));
    return new Endpoint.Remote(link.gateway(), token, link.fingerprint());
  }

  private static String redeem(AccessLink link, RedeemPairing request) {
    Endpoint.Remote gateway = new Endpoint.Remote(link.gateway(), "", link.fingerprint());
    try {
      return HttpCalls.call(gateway, AccessOperations.REDEEM, request)
          .orTimeout(HttpClients.ANSWER_WITHIN.toMillis(), TimeUnit.MILLISECONDS)
          .thenApply(issued -> requireNonNull(issued.token(), "its answer has no token"))
          .join();
    } catch (CompletionException e) {
      throw StaylineException.in(e)
          .orElseGet(() -> HttpClients.unreachable(link.gateway(), requireNonNull(e.getCause())));
    }
  }
}
