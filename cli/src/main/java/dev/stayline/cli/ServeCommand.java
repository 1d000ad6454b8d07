package dev.stayline.cli;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.agent.DemoAgent;
import dev.stayline.config.ConfigException;
import dev.stayline.gateway.Gateway;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.roster.AgentKind;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "serve", description = "Run the gateway.")
final class ServeCommand extends Subcommand {
  private static final Pattern ADDRESS = Pattern.compile("(?:\\[([^]]+)]|([^:]+)):(\\d{1,5})");

  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Default: ${DEFAULT-VALUE}. Port 0 takes a free one.")
  String listen = "127.0.0.1:7829";

  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    InetSocketAddress address = address();
    CompletableFuture<None> signalled = becomeServer();
    int left;
    try (Gateway gateway = Gateway.start(options(Io.home(), address))) {
      greet(gateway, address);
      CompletableFuture.anyOf(signalled, gateway.stopRequested()).join();
      left = gateway.runningAgents();
    }
    return report(
        Json.object().put("event", "stopped").put("agentsLeftRunning", left),
        StopCommand.stopped(0, left));
  }

  private InetSocketAddress address() {
    Matcher parts = ADDRESS.matcher(listen);
    if (!parts.matches() || Integer.parseInt(parts.group(3)) > 0xffff) {
      throw new WrongUse("--listen takes HOST:PORT, such as 127.0.0.1:7829 or [::1]:0");
    }
    InetSocketAddress address =
        new InetSocketAddress(
            requireNonNullElse(parts.group(1), parts.group(2)), Integer.parseInt(parts.group(3)));
    if (address.isUnresolved()) {
      throw new WrongUse(
          "--listen names the host '%s', which is not known".formatted(address.getHostString()));
    }
    return address;
  }

  /** Sets up the log, and returns what completes on a signal to stop. */
  static CompletableFuture<None> becomeServer() {
    System.getProperties()
        .putIfAbsent("java.util.logging.SimpleFormatter.format", "%1$tFT%1$tT %4$s %5$s%6$s%n");
    CompletableFuture<None> signalled = new CompletableFuture<>();
    List.of("INT", "TERM", "HUP")
        .forEach(signal -> Signals.register(signal, () -> signalled.complete(None.NONE)));
    return signalled;
  }

  /** The configuration is always that of the user's own home. */
  static Gateway.Options options(Home home, @Nullable InetSocketAddress address) {
    AgentKind demo =
        AgentKind.builtIn(
            "demo",
            "Demo (scripted, no model)",
            java(DemoAgent.class, "-XX:TieredStopAtLevel=1", "-Xms8m"));
    return new Gateway.Options(
        home,
        Io.home().configFile(),
        address,
        List.of(demo),
        System.getenv().getOrDefault("PATH", ""));
  }

  /** Returns a command that runs a class of this jar on this Java. */
  static List<String> java(Class<?> main, String... options) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String jar = Path.of(System.getProperty("java.class.path")).toAbsolutePath().toString();
    return Stream.of(
            List.of(
                java, "-XX:+UseSerialGC", "-XX:-UsePerfData", "--enable-native-access=ALL-UNNAMED"),
            List.of(options),
            List.of("-cp", jar, main.getName()))
        .flatMap(List::stream)
        .toList();
  }

  private void greet(Gateway gateway, InetSocketAddress address) {
    if (!address.getAddress().isLoopbackAddress()) {
      Io.note(
          "Warning: this address is reachable from the network and has no TLS, so tokens travel in the clear.");
    }
    int adopted = gateway.runningAgents();
    String command = System.getProperty("stayline.command", "stayline");
    report(
        Json.object()
            .put("event", "ready")
            .put("url", gateway.url())
            .put("pid", ProcessHandle.current().pid()),
        """
        Stayline %s is listening on %s
        Its state is in %s%s

        Next, in another terminal:
          %5$s chat demo    try it, with a scripted agent and no account
          %5$s agents       see which real agents are ready\
        """
            .formatted(
                Release.VERSION,
                gateway.url(),
                Io.home().folder(),
                adopted == 0
                    ? ""
                    : "\nIt has taken up " + StopCommand.agents(adopted) + " from its last run",
                command));
  }
}
