package dev.stayline.feature.login;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;

import dev.stayline.core.agent.AgentProbe;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.feature.login.LoginOperations.LoginOption;
import dev.stayline.feature.login.LoginOperations.LoginOptions;
import dev.stayline.feature.login.LoginOperations.StartLogin;
import dev.stayline.ground.acp.AgentCall;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AgentOperations.LogIn;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Starts agents to log them in and out. Cancelling a result ends its processes. Thread-safe, and no
 * method blocks.
 */
final class AgentLogins {
  private static final Duration START_WITHIN = Duration.ofMinutes(1);

  /** A login may wait for a person with a browser. */
  private static final Duration LOG_IN_WITHIN = Duration.ofMinutes(15);

  /** A command that has printed no link by then is taken to show a menu, or to want a terminal. */
  private static final Duration LINK_WITHIN = Duration.ofSeconds(20);

  private static final Duration VERIFY_WITHIN = Duration.ofSeconds(10);

  /**
   * Makes agents show their link, and not open it on the gateway's machine, where nobody may be.
   */
  private static final Map<String, String> NO_BROWSER = Map.of("NO_BROWSER", "1");

  /** With any of these set, an agent may offer its whole interface in place of a login command. */
  private static final Map<String, String> AS_AT_A_DESK =
      Map.of("NO_BROWSER", "", "SSH_CONNECTION", "", "SSH_CLIENT", "", "SSH_TTY", "");

  /** An agent's process, and what it has answered to {@code initialize}. */
  private record Started(
      AgentProbe probe, Launch launch, Handshake handshake, List<LoginOption> options) {}

  private final Roster roster;
  private final AgentProbes probes;
  private final Sandbox sandbox;
  private final @Nullable String host;

  AgentLogins(Roster roster, AgentProbes probes, Sandbox sandbox, @Nullable String host) {
    this.sandbox = sandbox;
    this.roster = roster;
    this.probes = probes;
    this.host = host;
  }

  /** Returns the kind of agent whose login a name uses, or refuses a name that uses none. */
  String ownerOf(String agent) {
    return roster
        .loginOwner(roster.requireKnown(agent))
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "%s has no login of its own. %s", agent, roster.loginAdvice(agent, null)));
  }

  CompletableFuture<LoginOptions> options(String agent) {
    if (roster.loginOwner(roster.requireKnown(agent)).isEmpty()) {
      return completedFuture(
          new LoginOptions(agent, host, List.of(), null, false, roster.loginAdvice(agent, null)));
    }
    return probes.run(starter -> {
      Started started = startForOptions(agent, AgentProbe.NOBODY, starter);
      return new LoginOptions(
          agent,
          host,
          started.options(),
          roster.lastLogin(agent).orElse(null),
          started.handshake().can(Handshake.Ability.LOGOUT),
          roster
              .ownLogin(agent, started.handshake())
              .map(way -> "On %s, you can also %s.".formatted(machine(), way))
              .orElse(null));
    });
  }

  /** Returns the method that the agent's later processes are to be given, if any. */
  CompletableFuture<Optional<String>> logIn(StartLogin request, LoginAttempt attempt) {
    String agent = request.agent();
    String key = request.apiKey() == null || request.apiKey().isEmpty() ? null : request.apiKey();
    Optional.ofNullable(key).ifPresent(attempt::hide);
    return probes.run(starter -> {
      Started started = startForOptions(agent, attempt, starter);
      LoginOption option = find(request.methodId(), started.options());
      if (key != null && !option.takesKey()) {
        throw ErrorCode.INVALID_PARAMS.because("The method '%s' takes no key", option.id());
      }
      if (option.command() != null) {
        Launch command =
            new Launch(option.command(), started.launch().env(), started.launch().cwd());
        runCommand(agent, option, starter.start(with(command, envOf(option)), attempt), attempt);
        return Optional.empty();
      }
      AgentCall call = started.handshake().dialect().orElseThrow().logIn(option.id());
      if (key != null) {
        call.params().withObject("/_meta/api-key").put("apiKey", key);
      }
      attempt.listenTo(started.probe());
      started.probe().call(call, LOG_IN_WITHIN);
      verify(agent, started);
      // The agent has stored the key, and would refuse the method without one.
      return Optional.of(option.id()).filter(_ -> key == null);
    });
  }

  /** Says how to run a way to log in that has a command. */
  CompletableFuture<Launch> commandOf(StartLogin request) {
    return probes.run(starter -> {
      Started started = startForOptions(request.agent(), AgentProbe.NOBODY, starter);
      LoginOption option = find(request.methodId(), started.options());
      if (option.command() == null) {
        throw ErrorCode.INVALID_PARAMS.because(
            "The method '%s' needs no terminal. Use login.start", option.id());
      }
      return with(
          new Launch(option.command(), started.launch().env(), started.launch().cwd()),
          envOf(option));
    });
  }

  /** For a client that has the agent's own list of methods, and takes its questions itself. */
  CompletableFuture<String> logIn(LogIn request, AgentProbe.User user) {
    return probes.run(starter -> {
      AgentProbe probe = starter.start(launchOf(request.agent()), user);
      Handshake handshake = probes.shakeHands(request.agent(), probe, START_WITHIN);
      List<String> methods =
          handshake.logins().stream()
              .filter(login -> !login.terminal())
              .map(LoginMethod::id)
              .toList();
      if (!methods.contains(request.methodId())) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'%s' is not among this agent's logins that need no terminal (%s). %s",
            Excerpt.of(request.methodId(), 64),
            methods.isEmpty() ? "it has none" : String.join(", ", methods),
            roster.loginAdvice(request.agent(), handshake));
      }
      probe.call(handshake.dialect().orElseThrow().logIn(request.methodId()), LOG_IN_WITHIN);
      return request.methodId();
    });
  }

  CompletableFuture<None> logOut(String agent) {
    return probes.run(starter -> {
      AgentProbe probe = starter.start(launchOf(agent), AgentProbe.NOBODY);
      Handshake handshake = probes.shakeHands(agent, probe, START_WITHIN);
      if (!handshake.can(Handshake.Ability.LOGOUT)) {
        throw ErrorCode.UNKNOWN_METHOD.because(
            "%s cannot log out through ACP. Do it with its own command, on %s", agent, machine());
      }
      probe.call(handshake.dialect().orElseThrow().logOut(), START_WITHIN);
      return None.NONE;
    });
  }

  /** What an agent offers depends on where it believes its user to be. */
  private Started startForOptions(String agent, AgentProbe.User user, AgentProbes.Starter starter)
      throws IOException, InterruptedException {
    Launch launch = launchOf(agent);
    Started started = start(with(launch, NO_BROWSER), user, starter);
    List<LoginMethod> methods = started.handshake().logins();
    return !methods.isEmpty() && methods.stream().allMatch(LoginMethod::terminal)
        ? start(with(launch, AS_AT_A_DESK), user, starter)
        : started;
  }

  private static Started start(Launch launch, AgentProbe.User user, AgentProbes.Starter starter)
      throws IOException, InterruptedException {
    AgentProbe probe = starter.start(launch, user);
    JsonNode answer = probe.call(OfferedMethods.offer(), START_WITHIN);
    return new Started(
        probe, launch, Handshake.of(answer), OfferedMethods.in(answer, launch.command()));
  }

  private static LoginOption find(String methodId, List<LoginOption> options) {
    return options.stream()
        .filter(option -> option.id().equals(methodId))
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "This agent has no way to log in named '%s'. It has: %s",
                Excerpt.of(methodId, 64),
                options.isEmpty()
                    ? "none"
                    : options.stream().map(LoginOption::id).collect(joining(", "))));
  }

  /** Many commands that ask for a terminal only print a link and read a code, which needs none. */
  private void runCommand(String agent, LoginOption option, AgentProbe probe, LoginAttempt attempt)
      throws IOException, InterruptedException {
    attempt.listenTo(probe);
    Exit exit = probe.awaitExit(LINK_WITHIN);
    if (exit == null && attempt.hasLink()) {
      exit = probe.awaitExit(LOG_IN_WITHIN);
    }
    if (exit == null || !Objects.equals(exit.code(), 0)) {
      throw ErrorCode.AUTH_REQUIRED.because(
          "%s\nLog in with a terminal: on the page, or with `stayline login %s --method %s`.",
          exit != null
              ? ("The login has failed. " + attempt.lastWords()).strip()
              : attempt.hasLink()
                  ? "The login was not finished in time."
                  : "This login needs a terminal.",
          agent,
          option.id());
    }
  }

  /** Some agents accept a method for which they have no credentials, and refuse only later. */
  private static void verify(String agent, Started started)
      throws IOException, InterruptedException {
    Optional<String> refusal = started.probe().loginRefusal(started.handshake(), VERIFY_WITHIN);
    if (refusal.isPresent()) {
      throw ErrorCode.AUTH_REQUIRED.because("%s is still not logged in: %s", agent, refusal.get());
    }
  }

  /**
   * A login is its owner's own act, and writes the agent's settings, so it is not confined. It is
   * kept from the desktop's keyring, where a confined agent would not find what it has stored.
   */
  private Launch launchOf(String agent) {
    return with(
        roster.launchAlone(agent),
        sandbox.isOff() ? Map.of() : Map.of("DBUS_SESSION_BUS_ADDRESS", "unix:path=/dev/null"));
  }

  private String machine() {
    return host == null ? "the gateway's machine" : "the host " + host;
  }

  private static Map<String, String> envOf(LoginOption option) {
    return requireNonNullElse(option.env(), Json.object())
        .propertyStream()
        .collect(toMap(Map.Entry::getKey, variable -> variable.getValue().asString("")));
  }

  private static Launch with(Launch launch, Map<String, String> more) {
    Map<String, String> env = new HashMap<>(launch.env());
    env.putAll(more);
    return new Launch(launch.command(), env, launch.cwd());
  }
}
