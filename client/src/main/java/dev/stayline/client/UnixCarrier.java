package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import tools.jackson.core.JacksonException;

/** JSON lines on the gateway's Unix socket. */
final class UnixCarrier implements Carrier {
  private final SocketChannel socket;
  private final Listener listener;
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().name("stayline-writer").daemon().factory());

  private UnixCarrier(SocketChannel socket, Listener listener) {
    this.socket = socket;
    this.listener = listener;
  }

  static Carrier open(Home home, Listener listener) {
    try {
      Home.Address address =
          Json.MAPPER.readValue(Files.readAllBytes(home.addressFile()), Home.Address.class);
      UnixCarrier carrier =
          new UnixCarrier(
              SocketChannel.open(UnixDomainSocketAddress.of(address.socket())), listener);
      Thread.ofPlatform().name("stayline-reader").daemon().start(carrier::read);
      return carrier;
    } catch (AccessDeniedException e) {
      throw ErrorCode.UNREACHABLE.because("%s belongs to another user", home.folder());
    } catch (IOException | JacksonException e) {
      throw ErrorCode.UNREACHABLE.because(
          "No gateway is running on %s. Start one with `stayline serve`", home.folder());
    }
  }

  private void read() {
    ByteBuffer buffer = ByteBuffer.allocate(64 * 1024);
    ByteSink line = new ByteSink(0);
    try {
      while (socket.read(buffer.clear()) >= 0) {
        int start = 0;
        for (int i = 0; i < buffer.position(); i++) {
          if (buffer.get(i) == '\n') {
            listener.message(line.add(buffer.array(), start, i).toArray());
            line = new ByteSink(0);
            start = i + 1;
          }
        }
        line.add(buffer.array(), start, buffer.position());
      }
      listener.lost("the gateway closed it");
    } catch (IOException e) {
      listener.lost(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public void send(byte[] json) {
    try {
      writer.execute(
          () -> write(ByteBuffer.allocate(json.length + 1).put(json).put((byte) '\n').flip()));
    } catch (RejectedExecutionException e) {
      listener.lost("it was closed");
    }
  }

  private void write(ByteBuffer line) {
    try {
      while (line.hasRemaining()) {
        socket.write(line);
      }
    } catch (IOException brokenPipe) {
      // The reader reports the loss, after any last word from the gateway on why.
      writer.shutdown();
    }
  }

  @Override
  public void close() {
    writer.shutdownNow();
    try {
      socket.close();
    } catch (IOException e) {
      listener.lost(String.valueOf(e.getMessage()));
    }
  }
}
