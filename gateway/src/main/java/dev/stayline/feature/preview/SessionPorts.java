package dev.stayline.feature.preview;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.Pipe;
import dev.stayline.core.terminal.Terminal;
import dev.stayline.feature.preview.PreviewOperations.ConnectPort;
import dev.stayline.feature.preview.PreviewOperations.PortList;
import dev.stayline.feature.preview.PreviewOperations.SessionPort;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.process.ListeningPort;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;

/** Finds the ports of this host's sessions, and connects to those alone. Thread-safe. */
final class SessionPorts implements AutoCloseable {
  private static final int CONNECT_WITHIN_MILLIS = 5000;

  private final Core core;
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();

  SessionPorts(Core core) {
    this.core = core;
  }

  CompletableFuture<PortList> list(String sessionId, Device device) {
    return CompletableFuture.supplyAsync(
        () ->
            new PortList(
                portsOf(sessionId, device).stream()
                    .map(each -> new SessionPort(each.port(), each.program()))
                    .toList()),
        threads);
  }

  private List<ListeningPort> portsOf(String sessionId, Device device) {
    String processId =
        core.store()
            .session(sessionId)
            .orElseThrow(() -> ErrorCode.NOT_FOUND.because("There is no session '%s'", sessionId))
            .row()
            .processId();
    return ListeningPort.of(
        Stream.concat(
                Stream.ofNullable(processId).map(core.supervisor()::familyOf),
                core.terminals().of(sessionId).stream()
                    .filter(terminal -> terminal.record().letsType(device))
                    .map(Terminal::family))
            .toList());
  }

  static StaylineException nothingAt(int port) {
    return ErrorCode.NOT_FOUND.because(
        "Neither this session's agent nor its terminals listen on port %d. `stayline preview` lists the ports that they do",
        port);
  }

  CompletableFuture<None> connect(ConnectPort request, Call call) {
    Pipe pipe = call.pipe(request.channel(), TransferOperations.Tunnel.PATIENCE_MILLIS);
    CompletableFuture<None> reply = new CompletableFuture<>();
    threads.execute(() -> {
      try (Socket socket = socketTo(request.sessionId(), request.port(), call.device())) {
        open.add(socket);
        try {
          pipe.open(() -> reply.complete(None.NONE));
          threads.execute(() -> toServer(pipe, socket));
          toClient(socket, pipe);
        } finally {
          open.remove(socket);
        }
      } catch (IOException | InterruptedException | RuntimeException e) {
        reply.completeExceptionally(e);
        pipe.close(
            Catalogue.failureOf(e instanceof RuntimeException ? e : new CancellationException()));
      }
    });
    return reply;
  }

  /** Looks each time, since another program may have taken the port. */
  private Socket socketTo(String sessionId, int port, Device device) throws IOException {
    if (open.size() >= core.limits().amount(Limit.PORT_CONNECTIONS)) {
      throw ErrorCode.QUEUE_FULL.because(
          "This host is at its limit port_connections, %d",
          core.limits().amount(Limit.PORT_CONNECTIONS));
    }
    for (InetAddress address :
        portsOf(sessionId, device).stream()
            .filter(each -> each.port() == port)
            .flatMap(each -> each.addresses().stream())
            .toList()) {
      Socket socket = new Socket(Proxy.NO_PROXY);
      try {
        socket.connect(new InetSocketAddress(address, port), CONNECT_WITHIN_MILLIS);
        socket.setTcpNoDelay(true);
        return socket;
      } catch (IOException notThere) {
        socket.close();
      }
    }
    throw nothingAt(port);
  }

  private static void toClient(Socket socket, Pipe pipe) throws InterruptedException {
    byte[] buffer = new byte[Math.min(32 * 1024, Frame.MAX_PAYLOAD_BYTES)];
    try {
      int count;
      do {
        count = socket.getInputStream().read(buffer);
      } while (count >= 0 && pipe.send(ByteBuffer.wrap(Arrays.copyOf(buffer, count))));
      pipe.close(null);
    } catch (IOException reset) {
      pipe.close(ErrorCode.CANCELLED.because("The server has dropped the connection").failure());
    }
  }

  private static void toServer(Pipe pipe, Socket socket) {
    try (socket) {
      try {
        WritableByteChannel out = Channels.newChannel(socket.getOutputStream());
        for (ByteBuffer bytes; (bytes = pipe.take()) != null; ) {
          out.write(bytes);
        }
        socket.shutdownOutput();
      } catch (IOException notReading) {
        // What it has answered so far is still passed on.
      }
      pipe.over().get();
    } catch (IOException | InterruptedException | ExecutionException ended) {
      // The other direction sees the closed socket, and tells the client.
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
