package dev.stayline.feature.login;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.agent.AgentProbe;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.Remote;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.terminal.TerminalRecord;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.feature.login.LoginOperations.ConfirmLogin;
import dev.stayline.feature.login.LoginOperations.LoginProgress;
import dev.stayline.feature.login.LoginOperations.LoginTerminal;
import dev.stayline.feature.login.LoginOperations.StartLogin;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.LogIn;
import dev.stayline.protocol.operation.AgentOperations.LogOut;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The handlers of the operations that log agents in and out. */
final class LoginHandlers {
  private final Core core;
  private final AgentLogins logins;
  private final ChosenMethods chosen;

  /** The latest attempt for each kind of agent. */
  private final Map<String, LoginAttempt> attempts = new ConcurrentHashMap<>();

  LoginHandlers(Core core, AgentLogins logins, ChosenMethods chosen) {
    this.core = core;
    this.logins = logins;
    this.chosen = chosen;
  }

  void addTo(Catalogue catalogue) {
    catalogue.add(
        LoginOperations.OPTIONS, (in, call) -> call.whileWanted(logins.options(in.agent())));
    catalogue.addImmediate(LoginOperations.START, this::start);
    catalogue.add(
        LoginOperations.WATCH,
        (in, call) -> call.whileWanted(latest(in.agent()).after(in.revision())));
    catalogue.addImmediate(
        LoginOperations.ANSWER,
        (in, _) -> {
          latest(in.agent()).answer(in);
          return None.NONE;
        });
    catalogue.addImmediate(
        LoginOperations.CANCEL,
        (in, _) -> {
          cancel(in.agent());
          return None.NONE;
        });
    catalogue.add(LoginOperations.CONFIRM, this::confirm);
    catalogue.add(LoginOperations.TERMINAL, this::openTerminal);
    core.terminals()
        .onExit(record -> {
          if (record.login() != null && Objects.equals(record.exitCode(), 0)) {
            var _ =
                loggedIn(
                    record.login(),
                    null,
                    new Call(new Device(record.openedBy(), record.openedBy(), Role.OWNER), null));
          }
        });
    catalogue.add(AgentOperations.LOG_IN, this::logInOnConnection);
    catalogue.add(AgentOperations.LOG_OUT, this::logOut);
  }

  private LoginProgress start(StartLogin request, Call call) {
    LoginAttempt attempt = newAttempt(request.agent());
    var _ =
        attempt.follow(
            logins.logIn(request, attempt),
            methodId -> loggedIn(request.agent(), methodId.orElse(null), call));
    return attempt.progress();
  }

  /** It takes the place of that agent's earlier one. */
  private CompletableFuture<LoginTerminal> openTerminal(StartLogin request, Call call) {
    String agent = core.roster().requireKnown(request.agent());
    String id = TerminalRecord.newId(requireNonNullElse(request.sessionId(), "login"));
    Terminals terminals = core.terminals();
    cancel(agent);
    return call.whileWanted(logins.commandOf(request))
        .thenCompose(launch ->
            core.journal()
                .write(
                    call.device()
                        .audit("terminal.opened-unconfined", null, null, "to log in " + agent))
                .thenApply(_ -> launch))
        .thenCompose(launch ->
            core.work()
                .change(
                    call,
                    "the terminal",
                    () -> {
                      terminals.end(terminals.matching(record -> agent.equals(record.login())));
                      terminals.open(
                          TerminalRecord.of(id, null, launch, List.of(), true, agent, call.by()),
                          launch,
                          80,
                          24);
                      return new LoginTerminal(id);
                    }));
  }

  private CompletableFuture<None> logInOnConnection(LogIn request, Call call) {
    return newAttempt(request.agent())
        .follow(
            call.whileWanted(logins.logIn(request, userAt(call))),
            methodId -> loggedIn(request.agent(), methodId, call));
  }

  private CompletableFuture<None> confirm(ConfirmLogin request, Call call) {
    String agent = core.roster().requireKnown(request.agent());
    // A login at a terminal is the agent's own to keep, and an earlier method would replace it.
    return loggedIn(
        agent,
        request.methodId() == null ? core.roster().lastLogin(agent).orElse(null) : null,
        call);
  }

  private CompletableFuture<None> loggedIn(String agent, @Nullable String methodId, Call call) {
    return choose(agent, methodId, call)
        .thenCompose(_ -> audit("agent.logged-in", agent, call))
        .thenComposeAsync(
            _ ->
                Futures.allOf(
                    core.roster().sharingLoginWith(agent).stream().map(core.sessions()::loggedIn)),
            core.readers())
        .thenApply(_ -> None.NONE);
  }

  /** The method is forgotten even if the agent cannot log out, or sessions would go on using it. */
  private CompletableFuture<None> logOut(LogOut request, Call call) {
    String agent = request.agent();
    cancel(agent);
    return choose(agent, null, call)
        .thenCompose(_ -> call.whileWanted(logins.logOut(agent)))
        .thenCompose(_ -> audit("agent.logged-out", agent, call));
  }

  private CompletableFuture<None> choose(String agent, @Nullable String methodId, Call call) {
    return core.work()
        .change(
            call,
            "the store",
            () -> {
              chosen.set(agent, methodId);
              return None.NONE;
            });
  }

  private CompletableFuture<None> audit(String action, String agent, Call call) {
    return core.journal().write(call.device().audit(action, null, null, agent));
  }

  /** Takes the place of an attempt under way, which its user has most likely given up. */
  private LoginAttempt newAttempt(String agent) {
    LoginAttempt attempt = new LoginAttempt();
    Optional.ofNullable(attempts.put(logins.ownerOf(agent), attempt))
        .ifPresent(LoginAttempt::cancel);
    return attempt;
  }

  private void cancel(String agent) {
    Optional.ofNullable(attempts.get(logins.ownerOf(agent))).ifPresent(LoginAttempt::cancel);
  }

  private LoginAttempt latest(String agent) {
    return Optional.ofNullable(attempts.get(logins.ownerOf(agent)))
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "No login of %s is under way. A restart of the gateway ends one, so begin again",
                agent));
  }

  private static AgentProbe.User userAt(Call call) {
    if (call.clientConnection() == null) {
      return AgentProbe.NOBODY;
    }
    Remote remote = call.clientConnection().peer().remote();
    return new AgentProbe.User() {
      @Override
      public CompletableFuture<JsonNode> ask(String method, JsonNode params) {
        return completedFuture(params)
            .thenComposeAsync(_ -> remote.ask(method, params), remote.thread());
      }

      @Override
      public void tell(String method, JsonNode params) {
        Feeds.runOn(remote, () -> remote.send(RpcMessage.notification(method, params)));
      }
    };
  }
}
