package dev.stayline.cli.terminal;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.DataChannel;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.preview.PreviewOperations;
import dev.stayline.feature.preview.PreviewOperations.ConnectPort;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "forward",
    description = "Bring a session's port to this machine's loopback address, until Ctrl-C.")
public final class ForwardCommand extends FolderCommand {
  @Parameters(
      paramLabel = "PORT",
      description = "One on which the session's agent or a terminal listens.")
  int port;

  @Option(
      names = "--to",
      paramLabel = "PORT",
      description = "The port here, or 0 for any. Default: the same.")
  @Nullable Integer local;

  @Override
  public Integer call() throws IOException {
    int wanted = requireNonNullElse(local, port);
    if (port < 1 || port > 65_535 || wanted < 0 || wanted > 65_535) {
      throw new WrongUse("A port is a number from 1 to 65535");
    }
    String id = sessionToChange(givenSession()).sessionId();
    if (ask(PreviewOperations.LIST, new SessionRef(id)).ports().stream()
        .noneMatch(each -> each.port() == port)) {
      io.note("The session does not listen on port %d yet.".formatted(port));
    }
    try (ServerSocket here = new ServerSocket(wanted, 128, InetAddress.ofLiteral("127.0.0.1"))) {
      report(
          Json.object().put("port", here.getLocalPort()),
          "127.0.0.1:%d leads to the session's port %d.".formatted(here.getLocalPort(), port));
      io.out().flush();
      while (true) {
        Socket socket = here.accept();
        Thread.ofVirtual().start(() -> carry(socket, id));
      }
    } catch (BindException e) {
      throw new WrongUse(
          "Port %d cannot be used on this machine (%s). Choose another with --to"
              .formatted(wanted, e.getMessage()));
    }
  }

  private void carry(Socket socket, String sessionId) {
    try (socket;
        DataChannel channel =
            StaylineClient.waitFor(
                client()
                    .connection()
                    .thenCompose(connection ->
                        connection.openToGateway(
                            PreviewOperations.CONNECT,
                            id -> new ConnectPort(sessionId, port, id))))) {
      socket.setTcpNoDelay(true);
      Thread.ofVirtual().start(() -> toSession(socket, channel));
      WritableByteChannel out = Channels.newChannel(socket.getOutputStream());
      while (channel.receive() instanceof DataChannel.Data(ByteBuffer bytes)) {
        out.write(bytes.duplicate());
      }
    } catch (StaylineException e) {
      io.note(Printable.line(String.valueOf(e.getMessage())));
    } catch (IOException | InterruptedException gone) {
      // The program here has hung up.
    }
  }

  private static void toSession(Socket socket, DataChannel channel) {
    byte[] buffer = new byte[Math.min(32 * 1024, Frame.MAX_PAYLOAD_BYTES)];
    try {
      for (int count; (count = socket.getInputStream().read(buffer)) >= 0; ) {
        channel.send(Arrays.copyOf(buffer, count));
      }
      channel.emit(TransferOperations.END, None.NONE);
    } catch (IOException | InterruptedException | StaylineException ended) {
      channel.close();
    }
  }
}
