package dev.stayline.door.http;

import dev.stayline.core.access.Device;
import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Parsed;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One authenticated request, which gets one answer: a response, a refusal or a stream. Thread-safe.
 */
public final class Exchange {
  private final Channel channel;
  private final HttpRequest head;
  private final Incoming body;
  private final Device device;
  private final HttpContext shared;
  private final CompletableFuture<None> gone = new CompletableFuture<>();

  /** Never completes once there is a stream, which keeps the connection to itself. */
  private final CompletableFuture<FullHttpResponse> response = new CompletableFuture<>();

  private volatile @Nullable ServerEvents stream;

  Exchange(
      Channel channel, FullHttpRequest request, Incoming body, Device device, HttpContext shared) {
    this.channel = channel;
    this.head =
        new DefaultHttpRequest(
            request.protocolVersion(), request.method(), request.uri(), request.headers());
    this.body = body.retain();
    this.device = device;
    this.shared = shared;
    ChannelFutureListener onClose = _ -> gone.complete(None.NONE);
    channel.closeFuture().addListener(onClose);
    var _ = response.whenComplete((_, _) -> channel.closeFuture().removeListener(onClose));
    var _ = CompletableFuture.anyOf(response, gone).whenComplete((_, _) -> releaseBody());
  }

  private void releaseBody() {
    if (response.isDone()) {
      body.close();
    } else {
      body.closeAfterWork();
    }
  }

  CompletableFuture<FullHttpResponse> run(Route route) {
    attempt(() -> route.serve(this));
    return response;
  }

  /** Runs a step of the work, and answers with whatever it throws. */
  public void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      refuse(e);
    }
  }

  public String method() {
    return head.method().name();
  }

  public @Nullable String header(String name) {
    return head.headers().get(name);
  }

  public Map<String, List<String>> query() {
    return HttpDoor.queryOf(head);
  }

  public Device device() {
    return device;
  }

  public EventLoop loop() {
    return channel.eventLoop();
  }

  /** Returns the body, for whoever needs to retain it beyond the response. */
  public Incoming body() {
    return body;
  }

  /** Completes if the client leaves before a response, and when a stream ends. */
  public CompletableFuture<None> gone() {
    return gone;
  }

  /** Parses the body elsewhere, and goes on on the event loop. */
  public void withJson(Consumer<JsonNode> next) {
    CharSequence type = HttpUtil.getMimeType(head);
    if (type == null || !type.toString().strip().equalsIgnoreCase("application/json")) {
      throw ErrorCode.UNSUPPORTED_MEDIA_TYPE.because(
          "This route takes 'Content-Type: application/json'");
    }
    refuseOnFailure(parseBody().thenAcceptAsync(next, loop()));
  }

  public void refuseOnFailure(CompletableFuture<?> work) {
    var _ =
        work.exceptionally(failure -> {
          refuse(failure);
          return null;
        });
  }

  void answer(CompletableFuture<FullHttpResponse> later) {
    refuseOnFailure(later.thenAccept(this::respond));
  }

  void answerOffLoop(Supplier<FullHttpResponse> slow) {
    answer(CompletableFuture.supplyAsync(slow, shared.parsers()));
  }

  CompletableFuture<JsonNode> parseBody() {
    return body.parse(shared.parsers()).thenApply(Parsed::orThrow);
  }

  void respond(FullHttpResponse whole) {
    response.complete(whole);
  }

  public void json(int status, byte[] json, Map<String, String> headers) {
    FullHttpResponse whole =
        Responses.of(HttpResponseStatus.valueOf(status), "application/json", json);
    headers.forEach(whole.headers()::set);
    respond(whole);
  }

  /** Answers 202, with no body. */
  public void accept() {
    FullHttpResponse empty =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.ACCEPTED);
    HttpUtil.setContentLength(empty, 0);
    respond(empty);
  }

  public void allowOnly(String methods) {
    FullHttpResponse refusal =
        Responses.problem(
            ErrorCode.METHOD_NOT_ALLOWED.because("This route takes only %s", methods).failure());
    refusal.headers().set(HttpHeaderNames.ALLOW, methods);
    respond(refusal);
  }

  /** Answers with a failure. A stream that has begun can only end. */
  public void refuse(Throwable why) {
    ServerEvents begun = stream;
    if (begun == null) {
      response.completeExceptionally(why);
    } else {
      begun.end();
    }
  }

  /** Answers with a stream of events, or returns the one that has begun. */
  public synchronized ServerEvents stream() {
    ServerEvents begun = stream;
    if (begun == null) {
      begun = new ServerEvents(channel, shared.limits());
      stream = begun;
    }
    return begun;
  }

  public Optional<ServerEvents> begunStream() {
    return Optional.ofNullable(stream);
  }
}
