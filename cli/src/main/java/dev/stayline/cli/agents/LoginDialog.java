package dev.stayline.cli.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.chat.RequestPrompter;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.terminal.TerminalRelay;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.login.LoginOperations;
import dev.stayline.feature.login.LoginOperations.AnswerLogin;
import dev.stayline.feature.login.LoginOperations.ConfirmLogin;
import dev.stayline.feature.login.LoginOperations.LoginOption;
import dev.stayline.feature.login.LoginOperations.LoginOptions;
import dev.stayline.feature.login.LoginOperations.LoginProgress;
import dev.stayline.feature.login.LoginOperations.LoginState;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.feature.login.LoginOperations.StartLogin;
import dev.stayline.feature.login.LoginOperations.WatchLogin;
import dev.stayline.feature.terminal.TerminalOperations;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes a person through an agent's login. All that it says goes to standard error. */
public final class LoginDialog {
  private static final long LOOK_EVERY_MILLIS = 100;

  private final ClientCommand command;
  private final Io io;
  private final LoginTarget target;
  private final BufferedReader keyboard;
  private final Set<String> shown = new HashSet<>();

  public LoginDialog(ClientCommand command, LoginTarget target) {
    this.command = command;
    this.io = command.io;
    this.target = target;
    keyboard = new BufferedReader(new InputStreamReader(io.in(), UTF_8));
  }

  /** Logs in, or throws a failure that says why not. Returns the host, if there are several. */
  public Optional<String> run(@Nullable String methodId) {
    io.noteIfAtTerminal("Asking " + target.agent() + " how to log in…");
    LoginOptions options = command.ask(LoginOperations.OPTIONS, target);
    try {
      LoginOption option = choose(options, methodId);
      // The host of a session may be another machine than this one.
      if (option.command() != null
          && io.interactive()
          && command.endpoint() instanceof Endpoint.Local
          && (options.host() == null || target.sessionId() == null)) {
        runInTerminal(option, option.command());
      } else if (option.command() != null && io.interactive()) {
        runInGatewaysTerminal(option);
      } else {
        runAtGateway(option);
      }
    } catch (IOException | ConfigException | InterruptedException e) {
      throw ErrorCode.AUTH_REQUIRED.because("The login has failed: %s", e.getMessage());
    }
    return Optional.ofNullable(options.host());
  }

  static String describe(LoginOptions options) {
    List<String> lines = new ArrayList<>();
    for (LoginOption option : options.methods()) {
      lines.add(
          "%d. %s (--method %s)%s"
              .formatted(
                  lines.size() + 1,
                  option.name(),
                  option.id(),
                  option.description() == null ? "" : "\n   " + option.description().strip()));
    }
    if (lines.isEmpty()) {
      lines.add(options.agent() + " offers no way to log in through the gateway.");
    }
    Optional.ofNullable(options.advice()).ifPresent(lines::add);
    return String.join("\n", lines);
  }

  private LoginOption choose(LoginOptions options, @Nullable String methodId) throws IOException {
    List<LoginOption> all = options.methods();
    if (all.isEmpty()) {
      throw ErrorCode.NOT_AVAILABLE.because("%s", describe(options));
    }
    if (methodId == null && all.size() > 1 && io.interactive()) {
      return askWhich(options);
    }
    List<LoginOption> fitting =
        all.stream()
            .filter(option ->
                methodId != null
                    ? option.id().equals(methodId)
                    : all.size() == 1 || (option.command() == null && !option.takesKey()))
            .toList();
    if (fitting.size() != 1) {
      throw new Subcommand.WrongUse("Choose a way to log in:\n" + describe(options));
    }
    return fitting.getFirst();
  }

  private LoginOption askWhich(LoginOptions options) throws IOException {
    List<LoginOption> all = options.methods();
    int usual = Math.max(0, all.stream().map(LoginOption::id).toList().indexOf(options.chosen()));
    io.note(describe(options));
    while (true) {
      String word = readLine("Which one? [%d]".formatted(usual + 1)).strip();
      int index =
          word.isEmpty() ? usual : word.matches("\\d{1,3}") ? Integer.parseInt(word) - 1 : -1;
      if (index >= 0 && index < all.size()) {
        return all.get(index);
      }
    }
  }

  private void runInTerminal(LoginOption option, List<String> words)
      throws IOException, ConfigException, InterruptedException {
    Launch agent = Gateway.launch(ThisProgram.options(io, io.home(), null), target.agent());
    if (!TerminalLogin.run(agent, words, option.env())) {
      throw ErrorCode.AUTH_REQUIRED.because("`%s` has failed", String.join(" ", words));
    }
    command.once(
        LoginOperations.CONFIRM, new ConfirmLogin(target.agent(), option.id(), target.sessionId()));
  }

  private void runInGatewaysTerminal(LoginOption option) throws IOException {
    String id =
        command
            .once(
                LoginOperations.TERMINAL,
                new StartLogin(target.agent(), option.id(), null, target.sessionId()))
            .terminalId();
    Optional<Integer> status = new TerminalRelay(command, id, true).run();
    command.once(TerminalOperations.CLOSE, new TerminalOperations.TerminalRef(id));
    if (!status.equals(Optional.of(0))) {
      throw ErrorCode.AUTH_REQUIRED.because(
          status.isEmpty() ? "The login was given up" : "The login has failed");
    }
  }

  private void runAtGateway(LoginOption option) throws IOException {
    String key =
        option.takesKey() ? io.readSecret("Key (empty for the gateway's environment's): ") : null;
    io.onCtrlC(() -> {
      var _ =
          command
              .client()
              .call(LoginOperations.CANCEL, target)
              .orTimeout(2, TimeUnit.SECONDS)
              .whenComplete((_, _) -> System.exit(Subcommand.FAILED));
    });
    LoginProgress progress =
        command.once(
            LoginOperations.START,
            new StartLogin(target.agent(), option.id(), key, target.sessionId()));
    String attemptId = progress.attemptId();
    io.noteIfAtTerminal("Logging in. Ctrl-C gives up.");
    while (progress.state() == LoginState.RUNNING) {
      show(progress);
      if (progress.question() != null) {
        answer(attemptId, null, resultOf(progress.question()));
      }
      progress = next(progress);
      if (!progress.attemptId().equals(attemptId)) {
        throw ErrorCode.CANCELLED.because("Another login of %s was begun", target.agent());
      }
    }
    if (progress.error() != null) {
      throw new StaylineException(progress.error());
    }
  }

  private void show(LoginProgress progress) {
    progress.text().lines().filter(shown::add).forEach(io::note);
    String link = progress.link();
    if (link != null && !progress.text().contains(link) && shown.add(link)) {
      io.note("Open " + link);
    }
    if (progress.prompt() != null) {
      io.note(progress.prompt());
    }
  }

  /**
   * Waits for a change, and meanwhile passes on a line. No read is left waiting, since a login may
   * end without one, and a chat may want the keyboard next.
   */
  private LoginProgress next(LoginProgress progress) throws IOException {
    CompletableFuture<LoginProgress> next =
        command
            .client()
            .insist(
                LoginOperations.WATCH,
                new WatchLogin(target.agent(), progress.revision(), target.sessionId()));
    while (progress.prompt() != null && !next.isDone()) {
      if (keyboard.ready()) {
        answer(progress.attemptId(), requireNonNullElse(keyboard.readLine(), ""), null);
        break;
      }
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(LOOK_EVERY_MILLIS));
    }
    return StaylineClient.waitFor(next);
  }

  /** Whoever asked to log in has agreed to be shown a link. */
  private JsonNode resultOf(RequestOpened question) throws IOException {
    if (question.params().has("url")) {
      return Json.object().put("action", "accept");
    }
    RequestPrompter prompter = new RequestPrompter("login");
    prompter.opened(question);
    while (true) {
      String line = readLine(prompter.question().orElseThrow());
      try {
        Optional<Respond> answer = prompter.answer(line);
        if (answer.isPresent()) {
          return requireNonNull(answer.get().result());
        }
      } catch (StaylineException unfit) {
        io.note(unfit.failure().message());
      }
    }
  }

  /** If another device was first, or the login is over, the next progress says so. */
  private void answer(String attemptId, @Nullable String line, @Nullable JsonNode result) {
    try {
      command.ask(
          LoginOperations.ANSWER,
          new AnswerLogin(target.agent(), attemptId, line, result, target.sessionId()));
    } catch (StaylineException e) {
      if (!e.is(ErrorCode.ALREADY_ANSWERED) && !e.is(ErrorCode.NOT_FOUND)) {
        throw e;
      }
    }
  }

  private String readLine(String question) throws IOException {
    io.err().print(Printable.line(question) + " ");
    String line = keyboard.readLine();
    if (line == null) {
      throw new EOFException("standard input ended before the question was answered");
    }
    return line;
  }
}
