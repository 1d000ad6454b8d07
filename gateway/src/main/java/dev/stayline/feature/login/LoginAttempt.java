package dev.stayline.feature.login;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.agent.AgentProbe;
import dev.stayline.feature.login.LoginOperations.AnswerLogin;
import dev.stayline.feature.login.LoginOperations.LoginProgress;
import dev.stayline.feature.login.LoginOperations.LoginState;
import dev.stayline.ground.acp.Questions;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What one attempt to log in shows its user, and takes from them. Thread-safe. */
final class LoginAttempt implements AgentProbe.User {
  private static final int MAX_ANSWERS = 100;

  /** A shorter answer, such as "y", would be found in any text. */
  private static final int SHORTEST_SECRET = 6;

  private record Asked(RequestOpened question, CompletableFuture<JsonNode> answer) {}

  private final String id = Ids.next();
  private final CompletableFuture<None> cancelled = new CompletableFuture<>();

  // All are guarded by this.
  private final List<String> secrets = new ArrayList<>();
  private CompletableFuture<None> changed = new CompletableFuture<>();
  private long revision = 1;
  private LoginState state = LoginState.RUNNING;
  private PrintedText printed = PrintedText.NONE;
  private @Nullable JsonNode page;
  private @Nullable Asked asked;
  private @Nullable AgentProbe process;
  private @Nullable Failure error;
  private boolean promptAnswered;

  /** Ends as the work and then {@code afterwards} do. A cancel reaches only the work. */
  <T> CompletableFuture<None> follow(
      CompletableFuture<T> work, Function<T, CompletableFuture<None>> afterwards) {
    var _ = cancelled.thenRun(() -> work.cancel(false));
    return work.thenCompose(afterwards).whenComplete((_, failure) -> ended(failure));
  }

  void cancel() {
    cancelled.complete(None.NONE);
  }

  private synchronized void ended(@Nullable Throwable failure) {
    state = failure == null ? LoginState.DONE : LoginState.FAILED;
    if (failure != null) {
      Throwable cause = StaylineException.unwrapped(failure);
      Failure why =
          cause instanceof StaylineException known
              ? known.failure()
              : (cause instanceof CancellationException
                      ? ErrorCode.CANCELLED.because("The login was cancelled, or another was begun")
                      : ErrorCode.AGENT_UNAVAILABLE.because("The login failed: %s", cause))
                  .failure();
      error = new Failure(why.code(), withoutSecrets(why.message()), null);
    }
    secrets.clear();
    printed = PrintedText.NONE;
    page = null;
    asked = null;
    process = null;
    announce();
  }

  /** From now on, shows what the process prints, and gives it the lines that the user types. */
  synchronized void listenTo(AgentProbe probe) {
    process = probe;
    probe.onPrint((output, errors) -> printed(PrintedText.of(output, errors)));
  }

  private synchronized void printed(PrintedText text) {
    if (state == LoginState.RUNNING && !text.equals(printed)) {
      printed = text;
      promptAnswered = false;
      announce();
    }
  }

  /** Returns the last lines that the process has printed. */
  synchronized String lastWords() {
    return printed.lastWords();
  }

  synchronized boolean hasLink() {
    return printed.link() != null;
  }

  /** Keeps a text out of all that is shown, since agents echo what they are given. */
  synchronized void hide(String secret) {
    secrets.add(secret);
  }

  private String withoutSecrets(String text) {
    return secrets.stream()
        .filter(secret -> secret.length() >= SHORTEST_SECRET)
        .reduce(text, (rest, secret) -> rest.replace(secret, "[hidden]"));
  }

  @Override
  public synchronized CompletableFuture<JsonNode> ask(String method, JsonNode params) {
    if (asked != null) {
      asked.answer().cancel(false);
    }
    asked =
        new Asked(
            Questions.read(Ids.next(), method, params).orElseThrow(), new CompletableFuture<>());
    // The link and its code are still needed after the user has agreed to open it.
    page = params.has("url") ? params : null;
    announce();
    return asked.answer();
  }

  @Override
  public void tell(String method, JsonNode params) {}

  synchronized void answer(AnswerLogin answer) {
    if (!answer.attemptId().equals(id) || state != LoginState.RUNNING) {
      throw ErrorCode.NOT_FOUND.because("That attempt to log in is over");
    }
    if (answer.result() != null && asked != null) {
      var _ = Questions.check(RequestOpened.Kind.ELICITATION, List.of(), answer.result());
      asked.answer().complete(answer.result());
      asked = null;
    } else if (answer.line() != null && process != null && prompt() != null) {
      if (secrets.size() >= MAX_ANSWERS) {
        throw ErrorCode.INVALID_PARAMS.because("This login has had too many answers. Begin again");
      }
      hide(answer.line());
      process.type(answer.line());
      promptAnswered = true;
    } else {
      throw ErrorCode.ALREADY_ANSWERED.because("The login is not waiting for that answer");
    }
    announce();
  }

  private @Nullable String prompt() {
    return promptAnswered || printed.prompt() == null ? null : withoutSecrets(printed.prompt());
  }

  synchronized LoginProgress progress() {
    // With no link and no prompt, what an agent prints is only its log.
    boolean forUser = printed.link() != null || printed.prompt() != null;
    String link = page == null ? printed.link() : Json.text(page, "url");
    return new LoginProgress(
        id,
        revision,
        state,
        link != null && link.matches("https?://.+") ? link : null,
        withoutSecrets(
            page != null ? Json.text(page, "message", "") : forUser ? printed.text() : ""),
        prompt(),
        asked == null ? null : asked.question(),
        error);
  }

  /** Returns the progress as soon as it is not that revision, or can change no more. */
  synchronized CompletableFuture<LoginProgress> after(@Nullable Long known) {
    return known != null && known == revision && state == LoginState.RUNNING
        ? changed.thenApply(_ -> progress())
        : completedFuture(progress());
  }

  private void announce() {
    revision++;
    CompletableFuture<None> waiting = changed;
    changed = new CompletableFuture<>();
    waiting.complete(None.NONE);
  }
}
