package dev.stayline.client;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Operation;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.concurrent.CompletableFuture;

/** Calls operations over plain HTTP, for a caller that needs no lasting connection. */
public final class HttpCalls {
  private HttpCalls() {}

  /**
   * Cancelling the result gives the call up. After {@code unreachable} it may or may not have taken
   * effect.
   */
  public static <I extends Record, O extends Record> CompletableFuture<O> call(
      Endpoint.Remote gateway, Operation<I, O> operation, I input) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(HttpClients.route(gateway.url(), "/api/v1/" + operation.name()))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(input)));
    HttpClients.authorization(gateway).ifPresent(value -> request.header("Authorization", value));
    CompletableFuture<HttpResponse<String>> exchange =
        HttpClients.client(gateway.fingerprint())
            .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    CompletableFuture<O> result =
        exchange.handle((response, failure) -> {
          if (failure != null) {
            throw HttpClients.unreachable(
                gateway.url(), requireNonNullElse(failure.getCause(), failure));
          }
          // A proxy may answer with a page of its own.
          if (response.statusCode() != 200 || !response.body().startsWith("{")) {
            throw HttpClients.refusal(gateway.url(), response);
          }
          return Json.MAPPER.readValue(response.body(), operation.output());
        });
    var _ = result.whenComplete((_, _) -> exchange.cancel(true));
    return result;
  }
}
