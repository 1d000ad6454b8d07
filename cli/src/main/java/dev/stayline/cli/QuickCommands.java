package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Runs the daily listings in the gateway's process, for the package's launcher, since starting Java
 * takes ten times as long as they do. Whatever gets no answer here, the launcher runs as usual.
 *
 * <p>A request is {@code 1} or {@code 0} for colour and then the arguments. An answer is the
 * standard output and the standard error. Each of these ends with a zero byte.
 */
public final class QuickCommands implements AutoCloseable {
  private static final String SOCKET = "commands.sock";
  private static final int MAX_REQUEST_BYTES = 1024;

  /** These change nothing, and depend on nothing of their caller's process. */
  private static final Pattern ANSWERED =
      Pattern.compile(
          "[01]\0(ls|inbox)\0((--json|--archived|(-n|--limit|--state)[\0=][\\w-]+)\0)*");

  private final Io gateway;
  private final Path socket;
  private final ServerSocketChannel listener;

  /** Only the gateway that holds the home may do this. */
  public QuickCommands(Io gateway) throws IOException {
    this.gateway = gateway;
    socket = gateway.home().folder().resolve(SOCKET);
    listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    Thread.ofPlatform().name("commands").daemon().start(this::listen);
  }

  private void listen() {
    try (listener) {
      Files.deleteIfExists(socket);
      listener.bind(UnixDomainSocketAddress.of(socket));
      Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
      while (true) {
        SocketChannel caller = listener.accept();
        Thread.ofVirtual().name("command").start(() -> answer(caller));
      }
    } catch (IOException closedOrPathTooLong) {
      // Commands start Java.
    }
  }

  private void answer(SocketChannel caller) {
    try (caller) {
      String request =
          new String(Channels.newInputStream(caller).readNBytes(MAX_REQUEST_BYTES), UTF_8);
      if (request.length() == MAX_REQUEST_BYTES
          || !ANSWERED.matcher(request).matches()
          || PairedGateways.inUse(gateway).isPresent()) {
        return;
      }
      var out = new ByteArrayOutputStream();
      var err = new ByteArrayOutputStream();
      Io io =
          new Io(
              InputStream.nullInputStream(),
              new PrintStream(out, true, UTF_8),
              new PrintStream(err, true, UTF_8),
              Map.of(
                  "STAYLINE_HOME",
                  gateway.home().folder().toString(),
                  "CLICOLOR_FORCE",
                  request.substring(0, 1)),
              gateway.folder(),
              false);
      if (Stayline.run(io, request.substring(2).split("\0")) == Subcommand.DONE) {
        Channels.newOutputStream(caller)
            .write((out.toString(UTF_8) + "\0" + err.toString(UTF_8) + "\0").getBytes(UTF_8));
      }
    } catch (IOException gone) {
      // The caller has given up.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    Files.deleteIfExists(socket);
  }
}
