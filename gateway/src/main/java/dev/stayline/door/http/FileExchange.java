package dev.stayline.door.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.TransferOperations.BeginUpload;
import dev.stayline.protocol.operation.TransferOperations.Download;
import dev.stayline.protocol.operation.TransferOperations.SendUpload;
import dev.stayline.protocol.operation.TransferOperations.UploadRef;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One request to {@link FileRoute}. It belongs to the connection's thread. */
final class FileExchange {
  private static final Pattern RANGE = Pattern.compile("bytes=(\\d{0,18})-(\\d{0,18})");
  private static final Pattern CONTENT_RANGE =
      Pattern.compile("bytes (\\d{1,18})-(\\d{1,18})/(\\d{1,18})");

  /** Time for a refused client to stop sending and read why. */
  private static final long LINGER_MILLIS = 2000;

  final HttpPipe pipe;
  private final HttpContext shared;
  private final Channel channel;
  private final HttpRequest request;
  private final Call call;
  private final CompletableFuture<None> bodyEnded = new CompletableFuture<>();
  private Map<String, List<String>> query = Map.of();
  private @Nullable String sessionId;
  private @Nullable String workspaceId;
  private boolean headSent;

  FileExchange(Channel channel, HttpRequest request, Device device, HttpContext shared) {
    this.shared = shared;
    this.channel = channel;
    this.request = request;
    this.pipe = new HttpPipe(channel, shared.limits().millis(Limit.DROP_SILENT_AFTER));
    this.call = new Call(device, null, new CompletableFuture<>(), new CompletableFuture<>(), pipe);
  }

  void bodyEnded() {
    pipe.endInput();
    bodyEnded.complete(None.NONE);
  }

  void start() {
    var _ =
        completedFuture(request)
            .thenCompose(_ -> serve())
            .whenCompleteAsync(
                (last, failure) -> finish(failure == null ? last : refusal(failure)),
                channel.eventLoop());
  }

  private CompletableFuture<HttpObject> serve() {
    query = HttpDoor.queryOf(request);
    sessionId = parameter("sessionId");
    workspaceId = parameter("workspaceId");
    if (!query.containsKey("path")) {
      throw ErrorCode.INVALID_PARAMS.because("This route takes ?sessionId=ID&path=PATH");
    }
    return switch (request.method().name()) {
      case "GET", "HEAD" -> stat(null).thenComposeAsync(this::download, channel.eventLoop());
      case "PUT" -> upload();
      default ->
          throw ErrorCode.METHOD_NOT_ALLOWED.because(
              "Files are read with GET and written with PUT");
    };
  }

  private CompletableFuture<FileStat> stat(@Nullable Boolean checksum) {
    return call(
        WorkspaceOperations.STAT, () -> new StatFile(sessionId, workspaceId, path(), checksum));
  }

  private @Nullable HttpObject refusal(Throwable why) {
    return headSent ? null : Responses.problem(Catalogue.failureOf(why));
  }

  /** With no last message, it only closes, which shows the client that a body was cut short. */
  private void finish(@Nullable HttpObject last) {
    pipe.close(null);
    if (last == null) {
      var _ = channel.close();
      return;
    }
    if (last instanceof HttpResponse response) {
      HttpUtil.setKeepAlive(response, false);
    }
    ChannelFuture sent = channel.writeAndFlush(last);
    Runnable waitNoMore = () -> bodyEnded.complete(None.NONE);
    var _ = channel.eventLoop().schedule(waitNoMore, LINGER_MILLIS, TimeUnit.MILLISECONDS);
    var _ = bodyEnded.thenRun(() -> sent.addListener(ChannelFutureListener.CLOSE));
  }

  private CompletableFuture<HttpObject> download(FileStat file) {
    long size = file.size();
    String tag = "\"" + file.version() + "\"";
    Matcher range = RANGE.matcher(request.headers().get(HttpHeaderNames.RANGE, ""));
    // Several ranges, or one that makes no sense, get the whole file.
    boolean partial =
        range.matches()
            && !range.group().equals("bytes=-")
            && request.headers().get(HttpHeaderNames.IF_RANGE, tag).equals(tag);
    boolean fromEnd = partial && range.group(1).isEmpty();
    long first =
        !partial
            ? 0
            : fromEnd
                ? Math.max(0, size - Long.parseLong(range.group(2)))
                : Long.parseLong(range.group(1));
    long last =
        !partial || fromEnd || range.group(2).isEmpty()
            ? size - 1
            : Math.min(size - 1, Long.parseLong(range.group(2)));
    if (partial && first > last) {
      FullHttpResponse refusal =
          Responses.problem(
              ErrorCode.RANGE_NOT_SATISFIABLE.because("The file has %d bytes", size).failure());
      refusal.headers().set(HttpHeaderNames.CONTENT_RANGE, "bytes */" + size);
      return completedFuture(refusal);
    }
    HttpResponse head = Responses.download(file.path(), partial, last - first + 1);
    head.headers().set(HttpHeaderNames.ETAG, tag);
    if (partial) {
      head.headers().set(HttpHeaderNames.CONTENT_RANGE, "bytes " + first + "-" + last + "/" + size);
    }
    long length = request.method().equals(HttpMethod.HEAD) ? 0 : last - first + 1;
    return call(
            TransferOperations.RECEIVE,
            () -> new Download(sessionId, workspaceId, path(), 0, first, length, file.version()))
        .thenCompose(_ -> {
          headSent = true;
          channel.writeAndFlush(head).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
          return drained();
        })
        .thenApply(_ -> LastHttpContent.EMPTY_LAST_CONTENT);
  }

  private CompletableFuture<HttpObject> upload() {
    long length = HttpUtil.getContentLength(request, -1L);
    String header = request.headers().get(HttpHeaderNames.CONTENT_RANGE);
    Matcher part = CONTENT_RANGE.matcher(requireNonNullElse(header, ""));
    if (length < 0
        || (header != null
            && !(part.matches()
                && Long.parseLong(part.group(2)) - Long.parseLong(part.group(1)) + 1 == length
                && parameter("sha256") != null))) {
      throw ErrorCode.INVALID_REQUEST.because(
          "A PUT needs a Content-Length. A part also needs ?sha256= of the whole, and 'Content-Range: bytes FIRST-LAST/SIZE'");
    }
    long offset = header == null ? 0 : Long.parseLong(part.group(1));
    long size = header == null ? length : Long.parseLong(part.group(3));
    String match = request.headers().get(HttpHeaderNames.IF_MATCH);
    Supplier<BeginUpload> plan =
        () ->
            new BeginUpload(
                sessionId,
                workspaceId,
                path(),
                size,
                parameter("sha256"),
                match == null || match.equals("*") ? null : match.replace("\"", ""),
                "*".equals(match) || "true".equals(parameter("overwrite")),
                null);
    return call(TransferOperations.BEGIN, plan)
        .thenComposeAsync(
            state ->
                state.complete()
                    ? stat(true).thenApply(Responses::json)
                    : offset + length < size
                        ? receivePart(state.transferId(), offset, plan)
                        : receiveRest(state.transferId(), offset),
            channel.eventLoop());
  }

  /** The pipe ends with the part, which is no failure here. What counts is how much has arrived. */
  private CompletableFuture<HttpObject> receivePart(
      String id, long offset, Supplier<BeginUpload> plan) {
    return receive(id, offset)
        .thenCompose(_ -> pipe.closed())
        .thenCompose(_ -> call(TransferOperations.BEGIN, plan))
        .thenApply(now -> Responses.json(now).setStatus(HttpResponseStatus.ACCEPTED));
  }

  private CompletableFuture<HttpObject> receiveRest(String id, long offset) {
    return receive(id, offset)
        .thenCompose(_ -> drained())
        .thenCompose(
            _ -> call(TransferOperations.FINISH, () -> new UploadRef(sessionId, workspaceId, id)))
        .thenApply(Responses::json);
  }

  private CompletableFuture<None> receive(String transferId, long offset) {
    return call(
            TransferOperations.SEND,
            () -> new SendUpload(sessionId, workspaceId, transferId, offset, 0))
        .thenApply(opened -> {
          if (HttpUtil.is100ContinueExpected(request)) {
            channel
                .writeAndFlush(
                    new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.CONTINUE))
                .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
          }
          return opened;
        });
  }

  private CompletableFuture<None> drained() {
    return pipe.closed()
        .thenCompose(failure ->
            failure.isPresent()
                ? failedFuture(new StaylineException(failure.get()))
                : completedFuture(None.NONE));
  }

  private <I extends Record, O extends Record> CompletableFuture<O> call(
      Operation<I, O> operation, Supplier<I> input) {
    return shared.catalogue().call(operation, input, call);
  }

  private String path() {
    return requireNonNull(parameter("path"));
  }

  private @Nullable String parameter(String name) {
    List<String> values = query.get(name);
    return values == null ? null : values.getFirst();
  }
}
