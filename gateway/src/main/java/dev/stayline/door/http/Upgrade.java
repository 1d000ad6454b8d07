package dev.stayline.door.http;

import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketHandshakeException;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker13;

/** Turns an HTTP connection into a WebSocket for JSON-RPC. */
final class Upgrade {
  private Upgrade() {}

  /** Answers the handshake, or throws. */
  static void accept(Channel channel, FullHttpRequest request, boolean possible, Limits limits) {

    WebSocketDecoderConfig config =
        WebSocketDecoderConfig.newBuilder()
            .maxFramePayloadLength(limits.amount(Limit.CLIENT_MESSAGE))
            .closeOnProtocolViolation(false)
            .build();
    try {
      if (!possible || !"13".equals(request.headers().get(HttpHeaderNames.SEC_WEBSOCKET_VERSION))) {
        throw new WebSocketHandshakeException("No upgrade was asked for");
      }
      new WebSocketServerHandshaker13(request.uri(), Credentials.SUBPROTOCOL, config)
          .handshake(channel, request)
          .addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
    } catch (WebSocketHandshakeException e) {
      throw ErrorCode.INVALID_REQUEST.because(
          "This route is a WebSocket. For plain HTTP, use POST /api/v1/OPERATION");
    }
  }
}
