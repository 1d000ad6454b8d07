package dev.stayline.cli.agents;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.feature.login.LoginOperations;
import dev.stayline.feature.login.LoginOperations.ConfirmLogin;
import dev.stayline.feature.login.LoginOperations.LoginOptions;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "login",
    description = {
      "Log an agent in, on the gateway's machine.",
      "Its link or code is shown here. Prompts that it refused for want of a login run afterwards."
    })
public final class LoginCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "AGENT",
      description = "The agent. Default: that of --session, or else the default one.")
  @Nullable String agent;

  @Option(
      names = "--method",
      paramLabel = "ID",
      description = "The way to log in. Default: you are asked, if there are several.")
  @Nullable String method;

  @Option(names = "--list", description = "Only list the ways to log in.")
  boolean list;

  @Option(
      names = "--done",
      description = "You have logged in with the agent's own command: only run the kept prompts.")
  boolean done;

  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = "Among several hosts, log in on the host of this session.")
  @Nullable String session;

  @Override
  public Integer call() {
    if (Stream.of(method != null, list, done).filter(given -> given).count() > 1) {
      throw new WrongUse("Give only one of --method, --list and --done");
    }
    LoginTarget target = target();
    if (done) {
      return report(
          once(LoginOperations.CONFIRM, new ConfirmLogin(target.agent(), null, target.sessionId())),
          "Any prompts that were kept for the login are running.");
    }
    if (list) {
      LoginOptions options = ask(LoginOperations.OPTIONS, target);
      return report(options, LoginDialog.describe(options));
    }
    var _ = new LoginDialog(this, target).run(method);
    return report(None.NONE, target.agent() + " is logged in.");
  }

  private LoginTarget target() {
    if (session == null) {
      return new LoginTarget(
          agent != null ? agent : ask(GatewayOperations.AGENTS, None.NONE).defaultAgent(), null);
    }
    SessionDetail found = session(session);
    return new LoginTarget(requireNonNullElse(agent, found.agent()), found.sessionId());
  }
}
