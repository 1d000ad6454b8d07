package dev.stayline.cli.common;

import dev.stayline.agent.DemoAgent;
import dev.stayline.boot.Gateway;
import dev.stayline.boot.Logs;
import dev.stayline.boot.NetworkFlags;
import dev.stayline.cli.BuiltInAgentMain;
import dev.stayline.cli.Stayline;
import dev.stayline.core.agent.AgentKind;
import dev.stayline.ground.config.LogSettings;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;

/** This program as a gateway, and as the other processes that it starts. */
public final class ThisProgram {
  private ThisProgram() {}

  /** Returns a command that runs this program as a server, with no launcher. */
  public static List<String> self() {
    return java(Stayline.class, "-Xms64m", "-Xmn32m");
  }

  /**
   * For a relay. On a small machine, the optimising compiler would take the core that live media
   * needs.
   */
  public static List<String> selfForMedia() {
    return java(Stayline.class, "-Xms64m", "-Xmn32m", "-XX:TieredStopAtLevel=1");
  }

  /** Sets up the log, and returns what completes on a signal to stop. */
  public static CompletableFuture<None> becomeServer() {
    Logs.apply(LogSettings.STANDARD);
    // Only channels' ids use it, and without it Netty warns on a machine that has no network card.
    System.setProperty("io.netty.machineId", "02:00:00:00:00:00");
    CompletableFuture<None> signalled = new CompletableFuture<>();
    List.of("INT", "TERM", "HUP")
        .forEach(signal -> Signals.register(signal, () -> signalled.complete(None.NONE)));
    return signalled;
  }

  /** The configuration is always that of the user's own home. */
  public static Gateway.Options options(Io io, Home home, @Nullable NetworkFlags serving) {
    AgentKind demo =
        AgentKind.builtIn(
            "demo",
            "Demo (scripted, no model)",
            java(DemoAgent.class, "-XX:TieredStopAtLevel=1", "-Xms8m"));
    return new Gateway.Options(
        home,
        io.home().configFile(),
        serving,
        List.of(
            AgentKind.builtIn(
                ProviderOperations.BUILT_IN_AGENT,
                "Built-in",
                java(BuiltInAgentMain.class, "-XX:TieredStopAtLevel=1", "-Xms8m")),
            demo),
        io.variable("PATH"));
  }

  /** Returns a command that runs a class of this jar on this Java. */
  static List<String> java(Class<?> main, String... options) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String jar = Path.of(System.getProperty("java.class.path")).toAbsolutePath().toString();
    return Stream.of(
            List.of(
                java,
                "-XX:+UseSerialGC",
                "-XX:-ShrinkHeapInSteps",
                "-XX:MaxHeapFreeRatio=40",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED"),
            List.of(options),
            List.of("-cp", jar, main.getName()))
        .flatMap(List::stream)
        .toList();
  }
}
