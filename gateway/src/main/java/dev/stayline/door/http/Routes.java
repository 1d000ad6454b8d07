package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.UpkeepOperations;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Chooses what answers a plain HTTP request. */
final class Routes {
  private Routes() {}

  /** Returns null where only a WebSocket could be meant. */
  static @Nullable Route find(HttpRequest request, String path, HttpContext shared) {
    Site site = shared.site();
    Catalogue catalogue = shared.catalogue();
    if (WebApp.serves(request, path)) {
      return exchange -> exchange.answerOffLoop(() -> WebApp.answer(request, path, site));
    }
    if (path.equals(Credentials.COOKIE_ROUTE)) {
      return exchange -> exchange.respond(Credentials.clearCookie(request, site));
    }
    if (path.equals("/metrics")) {
      return exchange -> exchange.answer(metrics(catalogue, exchange.device()));
    }
    if (!path.startsWith(HttpDoor.API)) {
      boolean socket = request.headers().containsValue(HttpHeaderNames.UPGRADE, "websocket", true);
      return socket ? null : shared.routes().get(path);
    }
    boolean get = request.method().equals(HttpMethod.GET);
    if (get && path.equals(HttpDoor.API + "openapi.json")) {
      return exchange ->
          exchange.answerOffLoop(
              () -> Responses.json(OpenApi.describe(catalogue.operations(), site.basePath())));
    }
    if (get && path.equals(EventStream.PATH)) {
      return exchange -> EventStream.serve(exchange, catalogue);
    }
    if (!request.method().equals(HttpMethod.POST)) {
      throw ErrorCode.METHOD_NOT_ALLOWED.because("Operations are called with POST");
    }
    return exchange -> call(catalogue, path.substring(HttpDoor.API.length()), exchange);
  }

  private static void call(Catalogue catalogue, String operation, Exchange exchange) {
    Call call = new Call(exchange.device(), null, new CompletableFuture<>(), exchange.gone(), null);
    exchange.answer(
        exchange
            .parseBody()
            .thenCompose(
                params -> catalogue.call(operation, params, call).thenApply(Responses::json)));
  }

  private static CompletableFuture<FullHttpResponse> metrics(Catalogue catalogue, Device device) {
    String type = "text/plain; version=0.0.4; charset=utf-8";
    return catalogue
        .call(UpkeepOperations.METRICS, () -> None.NONE, new Call(device, null))
        .thenApply(all -> Responses.of(HttpResponseStatus.OK, type, all.text().getBytes(UTF_8)));
  }
}
