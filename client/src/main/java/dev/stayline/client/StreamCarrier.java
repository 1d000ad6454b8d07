package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.protocol.wire.MalformedException;
import dev.stayline.protocol.wire.StreamDecoder;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/** JSON lines and binary frames on a byte stream. */
final class StreamCarrier implements Carrier {
  private static final int BUFFER_BYTES = 64 * 1024;

  private final OutputStream out;
  private final Closeable resource;

  private StreamCarrier(OutputStream out, Closeable resource) {
    this.out = new BufferedOutputStream(out, BUFFER_BYTES);
    this.resource = resource;
  }

  static Carrier socket(Home home, Listener listener) {
    SocketChannel socket = LocalSocket.connect(home);
    return start(
        Channels.newInputStream(socket), Channels.newOutputStream(socket), socket, listener);
  }

  static Carrier subprocess(Endpoint.Subprocess program, Listener listener) {
    ProcessBuilder builder =
        new ProcessBuilder(program.command()).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().putAll(program.env());
    try {
      Process process = builder.start();
      return start(
          process.getInputStream(),
          process.getOutputStream(),
          process.toHandle()::destroy,
          listener);
    } catch (IOException e) {
      throw ErrorCode.UNREACHABLE.because("%s", e.getMessage());
    }
  }

  static Carrier start(InputStream in, OutputStream out, Closeable resource, Listener listener) {
    Thread.ofPlatform().name("stayline-reader").daemon().start(() -> read(in, listener));
    return new StreamCarrier(out, resource);
  }

  private static void read(InputStream in, Listener listener) {
    StreamDecoder decoder = new StreamDecoder(new WholeLines(listener));
    byte[] buffer = new byte[BUFFER_BYTES];
    try {
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        decoder.feed(buffer, 0, count);
      }
      listener.lost("the other side closed it");
    } catch (IOException | MalformedException e) {
      listener.lost(String.valueOf(e.getMessage()));
    } catch (OutOfMemoryError e) {
      listener.lost("a message from it is too large for this program's heap");
    }
  }

  @Override
  public void write(byte[] json) throws IOException {
    out.write(json);
    out.write('\n');
    out.flush();
  }

  @Override
  public void write(Frame frame) throws IOException {
    out.write(StreamDecoder.prefixed(frame.encode()));
    out.flush();
  }

  @Override
  public void close() throws IOException {
    resource.close();
  }

  /** Lines have no bound here. The gateway bounds what it sends, by limits that it alone knows. */
  private static final class WholeLines implements StreamDecoder.Pieces {
    private final Listener listener;
    private ByteSink line = new ByteSink(0);

    WholeLines(Listener listener) {
      this.listener = listener;
    }

    @Override
    public void pieceOfLine(byte[] bytes, int start, int end) {
      line.add(bytes, start, end);
    }

    @Override
    public void endOfLine() {
      byte[] whole = line.toArray();
      line = new ByteSink(0);
      listener.json(whole);
    }

    @Override
    public void frame(Frame frame) {
      listener.frame(frame);
    }
  }
}
