package dev.stayline.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.boot.Features;
import dev.stayline.cli.bridge.LazyClient;
import dev.stayline.client.Endpoint;
import dev.stayline.client.LocalSocket;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.StaylineException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Starts the gateway of this machine's home when a command needs it and none is running. */
public final class LocalGateway {
  private static final Duration STARTS_WITHIN = Duration.ofSeconds(60);

  private static final Pattern FAILURE =
      Pattern.compile("(?m)^stayline: (?!A gateway is running|building|making a start-up)(.*)\n");

  private LocalGateway() {}

  /**
   * Returns a client of a gateway. Only its first connection starts one, so that {@code stayline
   * stop} is not undone.
   */
  public static LazyClient clientFor(Io io, Endpoint endpoint) {
    return new LazyClient(handler -> {
      if (endpoint instanceof Endpoint.Local) {
        try {
          join(io).close();
        } catch (IOException | ConfigException | InterruptedException e) {
          throw ErrorCode.UNREACHABLE.because("%s", e.getMessage());
        }
      }
      return StaylineClient.connect(endpoint, handler);
    });
  }

  public static SocketChannel join(Io io)
      throws IOException, ConfigException, InterruptedException {
    Home home = io.home();
    Optional<SocketChannel> gateway = tryToConnect(home);
    if (gateway.isPresent()) {
      return gateway.get();
    }
    // Read here too, so that a mistake in it is told to the caller and not only to the log.
    Config config = Features.readConfig(home.configFile());
    Path log = home.folder().resolve("gateway.log");
    long earlier = log.toFile().length();
    startGateway(io, log, config.network().listen() != null || config.network().domain() != null);
    for (long end = System.nanoTime() + STARTS_WITHIN.toNanos();
        gateway.isEmpty() && System.nanoTime() - end < 0;
        gateway = tryToConnect(home)) {
      Thread.sleep(20);
      requireNoFailure(log, earlier);
    }
    return gateway.orElseThrow(
        () -> new IOException("The gateway did not start; " + log + " says why"));
  }

  /** Losing the race for the home is none, since the winner is joined. */
  private static void requireNoFailure(Path log, long from) throws IOException {
    try (InputStream in = Files.newInputStream(log)) {
      in.skipNBytes(from);
      Matcher failure = FAILURE.matcher(new String(in.readAllBytes(), UTF_8));
      if (failure.find()) {
        throw new IOException("The gateway did not start: " + failure.group(1));
      }
    }
  }

  public static boolean isRunning(Home home) throws IOException {
    try (SocketChannel gateway = tryToConnect(home).orElse(null)) {
      return gateway != null;
    }
  }

  private static Optional<SocketChannel> tryToConnect(Home home) {
    try {
      return Optional.of(LocalSocket.connect(home));
    } catch (StaylineException none) {
      return Optional.empty();
    }
  }

  /**
   * If two commands do this at once, the home's lock lets one gateway through, and both join it.
   */
  private static void startGateway(Io io, Path log, boolean addressConfigured) throws IOException {
    io.createHome();
    List<String> command = new ArrayList<>(Executables.detaching());
    // The launcher has the gateway's options for Java, and its start-up cache.
    String launcher = System.getProperty("stayline.launcher");
    command.addAll(launcher != null ? List.of(launcher) : ThisProgram.self());
    command.addAll(List.of("serve", "--json", "--log-to-files-only"));
    if (!addressConfigured) {
      // A free port, since another user's gateway may have the usual one.
      command.addAll(List.of("--listen", "127.0.0.1:0"));
    }
    ProcessBuilder serve =
        new ProcessBuilder(command)
            .directory(io.home().folder().toFile())
            .redirectInput(new File("/dev/null"))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    serve.environment().put("STAYLINE_HOME", io.home().folder().toString());
    serve.start();
  }
}
