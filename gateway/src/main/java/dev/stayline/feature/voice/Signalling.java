package dev.stayline.feature.voice;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.OutboundHttp;
import dev.stayline.core.provider.Provider;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.wire.ProviderReplies;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A call's HTTP requests to its provider. Nothing here is logged or stored, and no failure quotes
 * an SDP.
 */
record Signalling(OutboundHttp http, Provider provider, VoiceProtocol protocol) {
  private static final int MAX_REPLY_BYTES = 256 * 1024;

  /** Longer than a caller waits, so that a call which is made too late can still be hung up. */
  private static final Duration CREATE_WITHIN = Duration.ofSeconds(90);

  private static final Duration HANG_UP_WITHIN = Duration.ofSeconds(10);

  CompletableFuture<VoiceProtocol.Created> create(String offerSdp) {
    VoiceProtocol.CreateRequest createRequest =
        protocol.createRequest(provider.settings(), offerSdp);
    HttpRequest request =
        post(createRequest.path(), createRequest.body(), CREATE_WITHIN)
            .header("Content-Type", createRequest.contentType())
            .build();
    return http.client()
        .sendAsync(
            request,
            HttpResponse.BodyHandlers.limiting(
                HttpResponse.BodyHandlers.ofString(), MAX_REPLY_BYTES))
        .handle((response, failure) -> {
          if (failure != null) {
            throw provider.unreachable(requireNonNullElse(failure.getCause(), failure));
          }
          if (response.statusCode() / 100 != 2) {
            throw refusal(response);
          }
          VoiceProtocol.Created created = protocol.created(response);
          // The id goes into paths.
          if (!created.callId().matches("\\w[\\w.-]{0,199}")) {
            throw ErrorCode.PROVIDER_FAILED.because(
                "The provider '%s' answered without the id of a call", provider.name());
          }
          return created;
        });
  }

  private StaylineException refusal(HttpResponse<String> response) {
    String said =
        provider
            .withoutKey(
                Json.treeOrMissing(response.body()).isContainer()
                    ? ProviderReplies.reasonIn(provider.withoutKey(response.body()))
                    : "")
            .replaceFirst("(?s)\\b[vocma]=.*", "…");
    return ErrorCode.PROVIDER_FAILED.because(
        "The provider '%s' refused the call with HTTP status %d. %s",
        provider.name(),
        response.statusCode(),
        response.statusCode() == 404 && said.isEmpty()
            ? "It seems to have no realtime voice"
            : response.statusCode() == OutboundClient.PROXY_REFUSED
                ? "That is because " + OutboundClient.PROXY_NEEDS_LOGIN
                : Excerpt.of(said, 300));
  }

  CompletableFuture<WebSocket> attach(VoiceProtocol.Created call, WebSocket.Listener listener) {
    return http.client()
        .openWebSocket(
            URI.create(provider.at(call.sidebandPath()).toString().replaceFirst("^http", "ws")),
            socket -> provider.authorize(socket.connectTimeout(CREATE_WITHIN)::header),
            listener)
        .exceptionallyCompose(_ ->
            failedFuture(
                ErrorCode.PROVIDER_FAILED.because(
                    "The provider '%s' did not open the call's sideband", provider.name())));
  }

  /** Never fails: the call may be over at the provider already. */
  CompletableFuture<?> hangUp(VoiceProtocol.Created call) {
    return http.client()
        .sendAsync(
            post(call.hangUpPath(), "", HANG_UP_WITHIN).build(),
            HttpResponse.BodyHandlers.discarding())
        .handle((_, _) -> None.NONE);
  }

  private HttpRequest.Builder post(String path, String body, Duration patience) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(provider.at(path))
            .timeout(patience)
            .POST(HttpRequest.BodyPublishers.ofString(body));
    provider.authorize(request::header);
    return request;
  }
}
