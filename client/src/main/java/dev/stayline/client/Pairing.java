package dev.stayline.client;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RedeemPairing;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletionException;

/** Turns a link into a way in. */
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
    try {
      HttpResponse<String> response =
          Web.client(link.fingerprint())
              .sendAsync(
                  HttpRequest.newBuilder(
                          Web.route(link.gateway(), "/api/v1/" + AccessOperations.REDEEM.name()))
                      .timeout(Web.ANSWER_WITHIN)
                      .header("Content-Type", "application/json")
                      .POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(request)))
                      .build(),
                  HttpResponse.BodyHandlers.ofString())
              .join();
      boolean issued = response.statusCode() == 200 && response.body().startsWith("{");
      String token = issued ? Json.text(Json.MAPPER.readTree(response.body()), "token") : null;
      if (token == null) {
        throw Web.refusal(link.gateway(), response);
      }
      return token;
    } catch (CompletionException e) {
      throw Web.unreachable(link.gateway(), requireNonNull(e.getCause()));
    }
  }
}
