package dev.stayline.boot;

import dev.stayline.core.Lifetime;
import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.GatewayOperations.AgentList;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.UpkeepOperations.Reloaded;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A running gateway. Closing it is much like killing it: agents go on, and nothing is lost. */
public final class Gateway implements AutoCloseable {
  /**
   * What a gateway is started with.
   *
   * @param serving null for a gateway with its Unix socket alone
   * @param searchPath where agents' programs are looked for, as in {@code PATH}
   */
  public record Options(
      Home home,
      Path configFile,
      @Nullable NetworkFlags serving,
      List<AgentKind> builtInAgents,
      String searchPath,
      boolean roomsOnly,
      InstantSource clock) {
    public Options(
        Home home,
        Path configFile,
        @Nullable NetworkFlags serving,
        List<AgentKind> builtInAgents,
        String searchPath) {
      this(home, configFile, serving, builtInAgents, searchPath, false, InstantSource.system());
    }

    /** Returns the options of a room service, which has no relay, and starts no agent or module. */
    public Options forRoomsOnly() {
      return new Options(home, configFile, serving, builtInAgents, searchPath, true, clock);
    }

    /** Returns them with another wall clock for sessions and schedules. */
    public Options on(InstantSource other) {
      return new Options(home, configFile, serving, builtInAgents, searchPath, roomsOnly, other);
    }

    Roster roster(Config config, Providers providers, BridgeAccess access) throws ConfigException {
      return new Roster(config.agents(), builtInAgents, searchPath, home, providers, access);
    }
  }

  private final Assembly assembly;
  private final Lifetime life;

  private Gateway(Assembly assembly) {
    this.assembly = assembly;
    life = assembly.core().lifetime();
  }

  /** Returns once the gateway listens. An exception's message is meant for the user. */
  public static Gateway start(Options options) throws IOException, ConfigException {
    Lifetime life = new Lifetime();
    try {
      Assembly assembly = Assembly.of(options, life);
      Startup.run(assembly);
      return new Gateway(assembly);
    } catch (IOException | ConfigException | RuntimeException e) {
      life.close();
      throw e;
    }
  }

  /**
   * Ends the agents of a home on which no gateway is running.
   *
   * @return how many there were
   */
  public static int endAgents(Home home) throws IOException {
    try (LockedHome owned = LockedHome.take(home)) {
      Terminals.endAll(home);
      return Supervisor.endAll(owned.spools());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  /** Lists the agents that a gateway with these options would have. */
  public static AgentList agents(Options options) throws ConfigException {
    return roster(options).list();
  }

  /** Says how a gateway with these options would start an agent. */
  public static Launch launch(Options options, String agent) throws ConfigException {
    return roster(options).launchAlone(agent);
  }

  private static Roster roster(Options options) throws ConfigException {
    Config config = Features.readConfig(options.configFile());
    Providers providers = new Providers(config.models(), options.home(), System.getenv());
    providers.learn(name -> Storage.readSetting(options.home(), config, name));
    return options.roster(config, providers, new BridgeAccess(options.home()));
  }

  /** Says how the network doors are protected, if there are any. */
  public List<Check> exposure() {
    return assembly.exposure();
  }

  public String url() {
    return life.url().join();
  }

  /** Completes when the gateway has been asked to stop. Its owner should then close it. */
  public CompletableFuture<None> stopRequested() {
    return life.stopRequested();
  }

  /** Reads the configuration again. Blocks. */
  public Reloaded reload() {
    return assembly.reloader().reload();
  }

  public int runningAgents() {
    return assembly.core().runningAgents();
  }

  @Override
  public void close() {
    life.close();
  }
}
