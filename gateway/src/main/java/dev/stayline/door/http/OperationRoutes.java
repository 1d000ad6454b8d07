package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.catalogue.Call;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.UpkeepOperations;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.CompletableFuture;

/** The routes that are one call of an operation. */
record OperationRoutes(HttpContext shared) {

  void call(Exchange exchange, String operation) {
    Call call = new Call(exchange.device(), null, new CompletableFuture<>(), exchange.gone(), null);
    var _ =
        exchange
            .parseBody()
            .thenCompose(params ->
                shared.catalogue().call(operation, params, call).thenApply(Responses::json))
            .whenComplete((response, failure) -> {
              if (failure == null) {
                exchange.respond(response);
              } else {
                exchange.refuse(failure);
              }
            });
  }

  void scrape(Exchange exchange) {
    var _ =
        shared
            .catalogue()
            .call(UpkeepOperations.METRICS, () -> None.NONE, new Call(exchange.device(), null))
            .thenAccept(metrics ->
                exchange.respond(
                    Responses.of(
                        HttpResponseStatus.OK,
                        "text/plain; version=0.0.4; charset=utf-8",
                        metrics.text().getBytes(UTF_8))))
            .exceptionally(failure -> {
              exchange.refuse(failure);
              return null;
            });
  }
}
