package dev.stayline.core.agent;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Providers;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import dev.stayline.protocol.operation.GatewayOperations.AgentList;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.text.Excerpt;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Every kind of agent, and every profile. Programs are looked up at each use, so a new install
 * needs no restart.
 */
public final class Roster implements Agents {
  /** Names the file in which the built-in agent keeps its conversation. */
  public static final String CONTEXT_VARIABLE = "STAYLINE_CONTEXT";

  private static final String NEEDS_PROVIDER =
      "add a provider with one of OpenAI's APIs: see `stayline providers`";

  private final List<AgentKind> builtIn;
  private final Map<String, Handshake> handshakes = new ConcurrentHashMap<>();

  private final Profiles profiles;
  private final String searchPath;
  private final Home home;

  // Each is replaced whole.
  private volatile Map<String, AgentKind> kinds = Map.of();
  private volatile Set<String> configuredNames = Set.of();
  private volatile Map<String, String> logins = Map.of();

  public Roster(
      List<Config.Agent> configured,
      List<AgentKind> builtIn,
      String searchPath,
      Home home,
      Providers providers,
      BridgeAccess bridge) {
    this.profiles = new Profiles(() -> kinds, providers, bridge, home);
    this.searchPath = searchPath;
    this.home = home;
    this.builtIn = builtIn;
    configure(configured);
  }

  /**
   * Sets the agents that the configuration names. Those that are running stay as they were started.
   */
  public void configure(List<Config.Agent> configured) {
    Map<String, AgentKind> all = new LinkedHashMap<>();
    for (Config.Agent agent : configured) {
      all.put(
          agent.name(),
          new AgentKind(
              agent.name(),
              "from stayline.toml",
              agent.command(),
              agent.env(),
              "install %s, or correct the command in %s"
                  .formatted(agent.command().getFirst(), home.configFile()),
              null));
    }
    configuredNames = Set.copyOf(all.keySet());
    Stream.concat(AgentKind.WELL_KNOWN.stream(), builtIn.stream())
        .forEach(kind -> all.putIfAbsent(kind.name(), kind));
    kinds = all;
  }

  /** Lists all agents. The default is the first that is ready. */
  public AgentList list() {
    List<AgentInfo> agents = names().stream().map(this::describe).toList();
    return new AgentList(
        agents,
        agents.stream().filter(AgentInfo::ready).findFirst().orElse(agents.getFirst()).name());
  }

  /** What the user has set up comes first, and what comes with Stayline last. */
  private List<String> names() {
    return Stream.of(
            kinds.keySet().stream().filter(configuredNames::contains),
            profiles.saved().stream().map(Profile::name),
            AgentKind.WELL_KNOWN.stream().map(AgentKind::name),
            profiles.implied().stream().map(Profile::name),
            kinds.keySet().stream())
        .flatMap(each -> each)
        .distinct()
        .toList();
  }

  private AgentInfo describe(String name) {
    Optional<Profile> profile = profiles.find(name);
    Optional<AgentKind> kind =
        Optional.ofNullable(kinds.get(profile.map(Profile::agentName).orElse(name)));
    Optional<Path> program = kind.flatMap(this::programOf);
    Optional<String> hint =
        profile
            .flatMap(profiles::problemOf)
            .or(() -> kind.filter(_ -> program.isEmpty()).map(AgentKind::missing))
            .or(() -> Optional.of(NEEDS_PROVIDER).filter(_ -> lacksProvider(name)));
    Optional<NpmPackage> npm =
        kind.filter(each -> program.isEmpty() && each.name().equals(name)).map(AgentKind::npm);
    return new AgentInfo(
        name,
        profile
            .map(each ->
                each.agentName() + (each.provider() == null ? "" : " on " + each.provider()))
            .or(() -> kind.map(AgentKind::title))
            .orElse(name),
        hint.isEmpty(),
        program.map(Path::toString).orElse(null),
        handshake(name).map(Handshake::version).orElse(null),
        hint.orElse(null),
        npm.map(NpmPackage::pinned).orElse(null),
        npm.map(NpmPackage::adapts).filter(this::isOnPath).map(_ -> true).orElse(null));
  }

  private boolean lacksProvider(String name) {
    return name.equals(ProviderOperations.BUILT_IN_AGENT)
        && !isConfigured(name)
        && profiles.find(name).isEmpty();
  }

  @Override
  public Optional<Profile> profile(String agent) {
    return profiles.find(agent);
  }

  @Override
  public String pin(String agent) {
    return profiles.pin(requireKnown(agent));
  }

  /** Refuses a profile that could not work. */
  public void check(Profile profile) {
    profiles.check(profile);
  }

  public boolean isConfigured(String agent) {
    return configuredNames.contains(agent)
        || profiles.saved().stream().anyMatch(profile -> profile.name().equals(agent));
  }

  public String searchPath() {
    return searchPath;
  }

  public boolean isOnPath(String program) {
    return Executables.find(program, searchPath, home.folder()).isPresent();
  }

  /** Refuses an unknown name. Never blocks. */
  public String requireKnown(String agent) {
    if (!names().contains(agent)) {
      throw ErrorCode.NOT_FOUND.because(
          "There is no agent named '%s'. The agents are: %s",
          Excerpt.of(agent, 64), String.join(", ", names()));
    }
    return agent;
  }

  /** Refuses an agent that is not ready, and a folder that is not there. */
  public void requireStartable(String agent, String cwd) {
    var _ = launch(agent, cwd, "none", "none");
  }

  /** Says how to start an agent that has no session, and so may call no provider. */
  public Launch launchAlone(String agent) {
    Launch plain = launch(agent, home.folder().toString(), "none", "none");
    Map<String, String> env =
        new HashMap<>(recognise(agent).map(KnownAgent::variablesWithNoSession).orElse(Map.of()));
    env.putAll(plain.env());
    return new Launch(plain.command(), env, plain.cwd());
  }

  @Override
  public Launch launch(String agent, String cwd, String sessionId, String processId) {
    Optional<Profile> profile = profiles.find(agent);
    AgentKind kind =
        profile
            .map(profiles::check)
            .orElseGet(() -> requireNonNull(kinds.get(requireKnown(agent))));
    profile
        .flatMap(profiles::problemOf)
        .or(() -> Optional.of(NEEDS_PROVIDER).filter(_ -> lacksProvider(agent)))
        .ifPresent(problem -> {
          throw ErrorCode.AGENT_UNAVAILABLE.because(
              "The agent '%s' is not ready: %s", agent, problem);
        });
    Path program =
        programOf(kind)
            .orElseThrow(() ->
                ErrorCode.AGENT_UNAVAILABLE.because(
                    "The agent '%s' is not ready: the gateway cannot find the program %s. To mend that: %s",
                    agent, kind.command().getFirst(), kind.missing()));
    List<String> command = new ArrayList<>(kind.command());
    command.set(0, program.toString());
    Map<String, String> env = profiles.environment(agent, kind, folder(cwd), sessionId, processId);
    if (kind.name().equals(ProviderOperations.BUILT_IN_AGENT)) {
      env.put(
          CONTEXT_VARIABLE,
          home.path(HomeEntry.SESSIONS).resolve(sessionId).resolve("context.jsonl").toString());
    }
    return new Launch(command, env, folder(cwd));
  }

  private static Path folder(String cwd) {
    File folder = new File(cwd);
    if (!folder.isAbsolute() || !folder.isDirectory()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'cwd' must be the absolute path of a folder on the gateway's machine, and %s is not",
          Excerpt.of(cwd, 500));
    }
    return folder.toPath();
  }

  private Optional<Path> programOf(AgentKind kind) {
    return Executables.find(
            kind.command().getFirst(), kind.env().getOrDefault("PATH", searchPath), home.folder())
        .or(() -> Optional.ofNullable(kind.npm()).flatMap(npm -> npm.installedProgram(home, kind)));
  }

  /** Returns how a name is installed, or refuses. */
  public NpmPackage packageOf(String agent) {
    AgentKind kind = kinds.get(requireKnown(agent));
    if (kind == null || kind.npm() == null) {
      throw ErrorCode.INVALID_PARAMS.because(
          "Stayline cannot install '%s'. It installs: %s",
          agent,
          kinds.values().stream()
              .filter(each -> each.npm() != null)
              .map(AgentKind::name)
              .collect(joining(", ")));
    }
    return kind.npm();
  }

  @Override
  public String loginAdvice(String agent, @Nullable Handshake handshake) {
    Optional<Profile> profile = profiles.find(agent);
    if (profile.isPresent() && profile.get().provider() != null) {
      return "Check the key of the provider '%s'.".formatted(profile.get().provider());
    }
    return "Log in with `stayline login %s`, or on the page.%s"
        .formatted(
            agent,
            ownLogin(agent, handshake)
                .map(way -> " On the gateway's machine, you can also " + way + ".")
                .orElse(""));
  }

  /** Says how an agent is logged in without Stayline, as in "run `codex login`". */
  public Optional<String> ownLogin(String agent, @Nullable Handshake handshake) {
    AgentKind kind = loginOwner(agent).map(kinds::get).orElse(null);
    if (kind == null || kind.login() != null) {
      return Optional.ofNullable(kind).map(AgentKind::login);
    }
    return (handshake == null ? Stream.<LoginMethod>empty() : handshake.logins().stream())
        .filter(LoginMethod::terminal)
        .map(login ->
            "run `%s %s` (%s)"
                .formatted(
                    String.join(" ", kind.command()),
                    String.join(" ", login.arguments()),
                    requireNonNullElse(login.description(), login.name()).strip()))
        .reduce((one, other) -> one + ", or " + other);
  }

  /** Returns the kind of agent whose login a name uses. A profile with a provider uses none. */
  public Optional<String> loginOwner(String agent) {
    Optional<Profile> profile = profiles.find(agent);
    return profile.isEmpty()
        ? Optional.of(agent)
        : profile.filter(each -> each.provider() == null).map(Profile::agentName);
  }

  /** Returns the names that use the same login as this one, itself included. */
  public List<String> sharingLoginWith(String agent) {
    Optional<String> owner = loginOwner(agent);
    return owner.isEmpty()
        ? List.of(agent)
        : names().stream().filter(name -> loginOwner(name).equals(owner)).toList();
  }

  @Override
  public void remember(String agent, Handshake handshake) {
    handshakes.put(agent, handshake);
  }

  @Override
  public Optional<String> lastLogin(String agent) {
    return loginOwner(agent).map(logins::get);
  }

  /** Sets the method by which each kind of agent was last logged in. */
  public void setLogins(Map<String, String> byKind) {
    logins = Map.copyOf(byKind);
  }

  @Override
  public Optional<KnownAgent> recognise(String agent) {
    return Optional.ofNullable(
            kinds.get(profiles.find(agent).map(Profile::agentName).orElse(agent)))
        .flatMap(kind -> KnownAgents.startedBy(kind.command()));
  }

  /** Only its handshake shows what is behind a wrapper. */
  private Optional<KnownAgent> recogniseOrInfer(String agent) {
    return recognise(agent).or(() -> handshake(agent).flatMap(KnownAgents::behind));
  }

  @Override
  public List<String> namesOf(String agent) {
    return Stream.concat(Stream.of(agent), profiles.find(agent).map(Profile::agentName).stream())
        .distinct()
        .toList();
  }

  @Override
  public String filesName(String agent) {
    return recogniseOrInfer(agent).map(KnownAgent::name).orElse(namesOf(agent).getLast());
  }

  /** Names the agents that are ready, and that Stayline has no way to make ask. Blocks. */
  public List<String> thoseThatCannotBeMadeToAsk() {
    return list().agents().stream()
        .filter(AgentInfo::ready)
        .map(AgentInfo::name)
        .filter(name -> recogniseOrInfer(name).isEmpty())
        .toList();
  }

  @Override
  public Optional<Handshake> handshake(String agent) {
    return Optional.ofNullable(handshakes.get(agent));
  }
}
