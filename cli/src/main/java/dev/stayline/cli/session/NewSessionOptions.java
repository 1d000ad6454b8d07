package dev.stayline.cli.session;

import dev.stayline.cli.agents.LoginDialog;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ConfigureSession;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.StringNode;

/** The options with which {@code run} and {@code chat} start a session. */
final class NewSessionOptions {
  @Option(
      names = {"-a", "--agent"},
      paramLabel = "NAME",
      description = "The agent. Default: the first that `stayline agents` shows as ready.")
  @Nullable String agent;

  @Option(
      names = {"-C", "--cwd"},
      paramLabel = "FOLDER",
      description = "The folder to work in. Default: this one.")
  @Nullable Path cwd;

  @Option(names = "--title", description = "Default: the agent's choice, or the first prompt.")
  @Nullable String title;

  @Option(names = "--mode", description = "One of the agent's modes.")
  @Nullable String mode;

  @Option(names = "--model", description = "One of the agent's models.")
  @Nullable String model;

  @Option(
      names = {"-w", "--worktree"},
      description =
          "Work in a new git worktree of that folder, on a branch of its own, from its last commit.")
  boolean worktree;

  @Option(
      names = "--base",
      paramLabel = "BRANCH",
      description = "What the worktree starts from, and is merged into. It implies --worktree.")
  @Nullable String base;

  @Option(
      names = "--branch",
      paramLabel = "BRANCH",
      description =
          "The worktree's branch, new or existing. It implies --worktree. Default: named from the title.")
  @Nullable String branch;

  @Option(
      names = "--read-only",
      description =
          "Refuse uploads, writes and commits through the gateway. The agent itself can still write.")
  boolean readOnly;

  @Option(
      names = "--host",
      paramLabel = "NAME",
      description =
          "Among several hosts, where to run. Default: the least loaded one that has the agent and the folder.")
  @Nullable String host;

  /**
   * Returns the id of a session whose agent is ready. If the agent wants a login, an owner at a
   * terminal is taken through that first. Ctrl-C gives up the start.
   *
   * @param hasPrompt whether a session that cannot start is still of use, to keep a prompt until
   *     the login
   */
  String start(ClientCommand command, boolean hasPrompt) {
    String name =
        agent != null ? agent : command.ask(GatewayOperations.AGENTS, None.NONE).defaultAgent();
    try {
      return create(command, name, false);
    } catch (StaylineException refused) {
      if (!refused.is(ErrorCode.AUTH_REQUIRED)) {
        throw refused;
      }
      if (command.io.interactive() && isOwner(command) && logIn(command, name)) {
        return create(command, name, false);
      }
      // A mode can be set only once the agent runs, and the prompt must not run without it.
      if (!hasPrompt || mode != null || model != null) {
        throw refused;
      }
      return create(command, name, true);
    }
  }

  boolean inWorktree() {
    return worktree || base != null || branch != null;
  }

  private boolean logIn(ClientCommand command, String name) {
    command.io.note(name + " needs a login.");
    try {
      Optional<String> loggedInAt = new LoginDialog(command, new LoginTarget(name, null)).run(null);
      host = host != null ? host : loggedInAt.orElse(null);
      return true;
    } catch (StaylineException e) {
      command.io.note(e.getMessage());
      return false;
    }
  }

  private static boolean isOwner(ClientCommand command) {
    return StaylineClient.waitFor(command.client().connection()).welcome().role() == Role.OWNER;
  }

  private String create(ClientCommand command, String name, boolean background) {
    Io io = command.io;
    String folder = io.folderOr(cwd);
    SessionRef session = new SessionRef(Ids.next());
    if (io.interactive()) {
      io.note("Starting " + name + "…");
    }
    StaylineClient client = command.client();
    io.onCtrlC(() -> {
      var _ =
          client
              .call(TurnOperations.CANCEL, new CancelTurn(session.sessionId(), null))
              .orTimeout(2, TimeUnit.SECONDS)
              .whenComplete((_, _) -> System.exit(Subcommand.FAILED));
    });
    command.ask(
        SessionOperations.CREATE,
        new CreateSession(
            name,
            folder,
            title,
            null,
            session.sessionId(),
            background,
            inWorktree(),
            readOnly,
            null,
            host,
            base,
            branch,
            null,
            null,
            null));
    try {
      configure(command, session.sessionId());
    } catch (StaylineException refused) {
      // A driver may not delete.
      command.once(isOwner(command) ? SessionOperations.DELETE : SessionOperations.CLOSE, session);
      throw refused;
    }
    return session.sessionId();
  }

  void configure(ClientCommand command, String sessionId) {
    if (mode != null) {
      command.ask(
          SessionOperations.CONFIGURE,
          new ConfigureSession(sessionId, Setting.MODE, StringNode.valueOf(mode)));
    }
    if (model != null) {
      command.ask(
          SessionOperations.CONFIGURE,
          new ConfigureSession(sessionId, Setting.MODEL, StringNode.valueOf(model)));
    }
  }
}
