package dev.stayline.client;

import dev.stayline.protocol.Home;
import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Moves whole messages to and from a gateway. One thread writes, and may block doing so. */
interface Carrier {
  /** Called on one thread at a time. Blocking in it holds back the gateway, and loses nothing. */
  interface Listener {
    void json(byte[] message);

    void frame(Frame frame);

    /** May be called more than once; the first reason is the true one. */
    void lost(String reason);
  }

  void write(byte[] json) throws IOException;

  void write(Frame frame) throws IOException;

  void close() throws IOException;

  static Carrier open(Endpoint endpoint, Listener listener) {
    return switch (endpoint) {
      case Endpoint.Local(Home home) -> StreamCarrier.socket(home, listener);
      case Endpoint.Subprocess subprocess -> StreamCarrier.subprocess(subprocess, listener);
      case Endpoint.Streams(InputStream in, OutputStream out) ->
          StreamCarrier.start(in, out, out, listener);
      case Endpoint.Remote remote -> WebSocketCarrier.open(remote, listener);
    };
  }
}
