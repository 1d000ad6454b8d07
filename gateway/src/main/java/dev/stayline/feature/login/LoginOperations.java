package dev.stayline.feature.login;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.annotation.EnumNaming;
import tools.jackson.databind.node.ObjectNode;

/**
 * A login that belongs to no connection, since a phone drops its own while its user is on the
 * agent's page. Among several hosts, each input's {@code sessionId} chooses that session's host.
 */
@OperationGroup.Listed(as = "logins")
public final class LoginOperations implements OperationGroup {
  public static final Operation<LoginTarget, LoginOptions> OPTIONS =
      new Operation<>(
              "login.options",
              Role.OWNER,
              LoginTarget.class,
              LoginOptions.class,
              "Starts an agent to ask for its ways to log in. Among several hosts, every `login` operation acts on the host of `sessionId`, or else on the one that is called.")
          .about(LoginTarget::sessionId)
          .waitingForEver();

  public static final Operation<StartLogin, LoginProgress> START =
      new Operation<>(
              "login.start",
              Role.OWNER,
              StartLogin.class,
              LoginProgress.class,
              "Begins to log an agent in, in place of any attempt under way. It goes on for up to 15 minutes, whatever becomes of the connection. After a success, the prompts that were kept for the login run.")
          .about(StartLogin::sessionId);

  public static final Operation<WatchLogin, LoginProgress> WATCH =
      new Operation<>(
              "login.watch",
              Role.OWNER,
              WatchLogin.class,
              LoginProgress.class,
              "Returns an agent's latest attempt. Given its `revision`, it first waits for a change, unless the attempt is over.")
          .about(WatchLogin::sessionId)
          .waitingForEver();

  public static final Operation<AnswerLogin, None> ANSWER =
      new Operation<>(
              "login.answer",
              Role.OWNER,
              AnswerLogin.class,
              None.class,
              "Gives an attempt the `line` that its `prompt` asks for, or the `result` of its `question`.")
          .about(AnswerLogin::sessionId);

  public static final Operation<LoginTarget, None> CANCEL =
      new Operation<>(
              "login.cancel",
              Role.OWNER,
              LoginTarget.class,
              None.class,
              "Ends an agent's attempt, if one is under way.")
          .about(LoginTarget::sessionId);

  public static final Operation<ConfirmLogin, None> CONFIRM =
      new Operation<>(
              "login.confirm",
              Role.OWNER,
              ConfirmLogin.class,
              None.class,
              "Says that an agent has been logged in outside the gateway, so that the prompts that were kept for it run. `methodId` names the terminal method, if it was one.")
          .about(ConfirmLogin::sessionId);

  public static final Operation<StartLogin, LoginTerminal> TERMINAL =
      new Operation<>(
              "login.terminal",
              Role.OWNER,
              StartLogin.class,
              LoginTerminal.class,
              "Runs a way to log in that has a `command` in a terminal, which is not confined. If that exits with 0, the prompts that were kept for the login run.")
          .about(StartLogin::sessionId)
          .waitingForEver();

  private static final int MAX_SECRET_LENGTH = 8192;

  private LoginOperations() {}

  public record LoginTarget(String agent, @Nullable String sessionId) {}

  /**
   * An agent's ways to log in.
   *
   * @param host whose login this is, among several hosts
   * @param chosen the method of the last login through the gateway
   * @param advice what else the user can do
   */
  public record LoginOptions(
      String agent,
      @Nullable String host,
      List<LoginOption> methods,
      @Nullable String chosen,
      boolean canLogOut,
      @Nullable String advice) {}

  /**
   * One way to log in.
   *
   * @param command what logs in when run on the gateway's machine with {@code env} added, if the
   *     agent does not do so itself
   * @param takesKey whether the agent takes an API key, and stores it
   */
  public record LoginOption(
      String id,
      String name,
      @Nullable String description,
      @Nullable List<String> command,
      @Nullable JsonNode env,
      boolean takesKey) {}

  public record StartLogin(
      String agent, String methodId, @Nullable String apiKey, @Nullable String sessionId) {
    public StartLogin {
      apiKey = apiKey == null ? null : oneLine(apiKey, "key");
    }

    @Override
    public String toString() {
      return agent;
    }
  }

  public record LoginTerminal(String terminalId) {}

  public record WatchLogin(String agent, @Nullable Long revision, @Nullable String sessionId) {}

  public record AnswerLogin(
      String agent,
      String attemptId,
      @Nullable String line,
      @Nullable JsonNode result,
      @Nullable String sessionId) {
    public AnswerLogin {
      result = result instanceof ObjectNode ? result : null;
      if ((line == null) == (result == null)) {
        throw ErrorCode.INVALID_PARAMS.because("Give either 'line' or an object as 'result'");
      }
      line = line == null ? null : oneLine(line, "answer");
    }

    @Override
    public String toString() {
      return agent;
    }
  }

  public record ConfirmLogin(String agent, @Nullable String methodId, @Nullable String sessionId) {}

  @EnumNaming(KebabCaseStrategy.class)
  public enum LoginState {
    RUNNING,
    DONE,
    FAILED
  }

  /**
   * An attempt. It is held in memory only.
   *
   * @param link the page that the user is to open
   * @param text what the agent says with it, such as a code to enter there
   * @param prompt the agent's words, if it waits for a line
   * @param question an elicitation that waits for its result
   */
  public record LoginProgress(
      String attemptId,
      long revision,
      LoginState state,
      @Nullable String link,
      String text,
      @Nullable String prompt,
      @Nullable RequestOpened question,
      @Nullable Failure error) {}

  /** The message does not quote it, since it is a secret. */
  private static String oneLine(String text, String noun) {
    String line = text.strip();
    if (line.length() > MAX_SECRET_LENGTH || line.chars().anyMatch(Character::isISOControl)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The %s must be one line of at most %d characters", noun, MAX_SECRET_LENGTH);
    }
    return line;
  }
}
