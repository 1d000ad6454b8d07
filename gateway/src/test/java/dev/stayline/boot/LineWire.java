package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.wire.Frame;
import dev.stayline.protocol.wire.StreamDecoder;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The Unix socket, with nothing in between. It reads only when asked to. */
public record LineWire(SocketChannel socket, BufferedReader lines) implements AutoCloseable {
  public static LineWire open(Rig rig) throws IOException {
    rig.gateway();
    var socket =
        SocketChannel.open(UnixDomainSocketAddress.of(rig.home.folder().resolve("gateway.sock")));
    return new LineWire(socket, new BufferedReader(Channels.newReader(socket, UTF_8)));
  }

  /** Sends lines, with single quotes standing for double ones. */
  public void send(String... messages) throws IOException {
    socket.write(UTF_8.encode(String.join("\n", messages).replace('\'', '"') + "\n"));
  }

  public void send(Frame... frames) throws IOException {
    var bytes = new ByteSink(0);
    Stream.of(frames).forEach(frame -> bytes.add(StreamDecoder.prefixed(frame.encode())));
    socket.write(ByteBuffer.wrap(bytes.toArray()));
  }

  /** Returns null at the end. */
  public JsonNode next() throws IOException {
    String line = lines.readLine();
    return line == null ? null : Json.MAPPER.readTree(line);
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
