package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Operations that make, find, set up and end sessions. */
@OperationGroup.Listed(as = "sessions", critical = true)
public final class SessionOperations implements OperationGroup {
  public static final Operation<CreateSession, SessionDetail> CREATE =
      new Operation<>(
              "session.create",
              Role.DRIVER,
              CreateSession.class,
              SessionDetail.class,
              "Starts an agent in a folder, and returns when it is ready, or at once if `background` is true. With a `sessionId` of your choosing it is safe to repeat. With `worktree`, it works in a new git worktree of that folder, on a new branch from `base` or on the `branch` named. `readOnly` refuses writes through the gateway. Only an owner may leave the workspace roots, or give an MCP server that is a command. Among several hosts it runs on the `host` named, or on the least loaded one that has the agent and the folder.")
          .asTool(
              ToolOffer.adding(Toolset.CORE)
                  .saying(
                      "Starts a coding agent in a folder of the gateway's machine, and returns its `sessionId` for session_prompt. `agent` is a name from agent_list, and `cwd` an absolute path. With `worktree`, it works in a new git worktree of that folder, on a branch of its own. Leave `sessionId` out.")
                  .naming("sessionId")
                  // An MCP server may be a command, which would run with nobody's approval.
                  .without("mcpServers", "acpVersion", "background", "readOnly", "check", "bounds")
                  .without(ToolOffer.BULKY))
          .openToAgents();

  public static final Operation<ListSessions, SessionPage> LIST =
      new Operation<>(
              "session.list",
              Role.OBSERVER,
              ListSessions.class,
              SessionPage.class,
              "Lists sessions, newest first, or with `archived` the archived ones. With `urgentFirst`, those that wait come first, then those that have failed, then those at work. Pass `nextCursor` as `cursor` for the next page.")
          .openTo(Guests.SHARE_LINKS)
          .asTool(ToolOffer.reading(Toolset.CORE).byDefault("limit", 20))
          .openToAgents();

  public static final Operation<SessionRef, SessionDetail> GET =
      new Operation<>(
              "session.get",
              Role.OBSERVER,
              SessionRef.class,
              SessionDetail.class,
              "Gives a session's state, open requests, queue, settings and usage.")
          .on(RunsOn.ANY_HOST)
          .asTool(ToolOffer.reading(Toolset.CORE).without(ToolOffer.BULKY))
          .openToAgents();

  public static final Operation<RenameSession, None> RENAME =
      new Operation<>(
              "session.rename",
              Role.DRIVER,
              RenameSession.class,
              None.class,
              "Sets a session's title.")
          .asTool(ToolOffer.adding(Toolset.CORE).repeatable())
          .openToAgents();

  public static final Operation<ConfigureSession, SessionSettings> CONFIGURE =
      new Operation<>(
              "session.configure",
              Role.DRIVER,
              ConfigureSession.class,
              SessionSettings.class,
              "Changes a setting, named by its id or by its category (`mode`, `model`).")
          .asTool(ToolOffer.changing(Toolset.APPROVALS).repeatable());

  public static final Operation<SessionRef, None> MARK_READ =
      new Operation<>(
              "session.seen", Role.DRIVER, SessionRef.class, None.class, "Clears the unread mark.")
          .withoutControl()
          .openToAgents();

  public static final Operation<PinSession, None> PIN =
      new Operation<>(
              "session.pin",
              Role.DRIVER,
              PinSession.class,
              None.class,
              "Keeps a session at the top of the page's list, or ceases to.")
          .openTo(Guests.NONE)
          .withoutControl();

  public static final Operation<SetTerms, None> SET_TERMS =
      new Operation<>(
              "session.terms",
              Role.DRIVER,
              SetTerms.class,
              None.class,
              "Replaces a session's `check` and `bounds`, which count from now. The check is a shell command that runs confined after each finished turn, and whose failure goes back to the agent.")
          .openTo(Guests.NONE);

  public static final Operation<SessionRef, None> RESUME =
      new Operation<>(
              "session.resume",
              Role.DRIVER,
              SessionRef.class,
              None.class,
              "Tells the agent to go on now: after a pause, a failed turn or a failed check. A bound that was reached counts anew. No prompt is sent twice.")
          .openTo(Guests.NONE);

  public static final Operation<SleepSession, None> SLEEP =
      new Operation<>(
              "session.sleep",
              Role.DRIVER,
              SleepSession.class,
              None.class,
              "Ends an idle session's process until the next prompt. If the agent would lose its context, this needs `force`.")
          .openToAgents();

  public static final Operation<SessionRef, None> CLOSE =
      new Operation<>(
              "session.close",
              Role.DRIVER,
              SessionRef.class,
              None.class,
              "Ends a session and its process for good. Its history stays.")
          .openTo(Guests.NONE)
          .asTool(ToolOffer.changing(Toolset.CORE).repeatable())
          .openToAgents();

  public static final Operation<SessionRef, None> DELETE =
      new Operation<>(
          "session.delete",
          Role.OWNER,
          SessionRef.class,
          None.class,
          "Closes a session and erases its history.");

  private static final int MAX_TITLE = 200;

  private SessionOperations() {}

  public record SessionRef(String sessionId) implements AboutSession {}

  /**
   * A new session.
   *
   * @param mcpServers each an ACP {@code McpServer}, passed on to the agent
   * @param acpVersion the version of ACP to offer the agent, so that a client of that version needs
   *     no translation
   * @param host where it is to run, in a system of several hosts
   * @param base what a worktree starts from and is merged into. Default: the current branch
   * @param branch a worktree's branch, which is made if it does not exist
   * @param model one of the agent's models
   * @param check a shell command that runs after each turn, as in {@code session.terms}
   */
  public record CreateSession(
      String agent,
      String cwd,
      @Nullable String title,
      @Nullable List<JsonNode> mcpServers,
      @Nullable String sessionId,
      @Nullable Boolean background,
      @Nullable Boolean worktree,
      @Nullable Boolean readOnly,
      @Nullable Integer acpVersion,
      @Nullable String host,
      @Nullable String base,
      @Nullable String branch,
      @Nullable String model,
      @Nullable String check,
      @Nullable Bounds bounds) {
    public CreateSession {
      check = Bounds.checkedCommand(check);
      if ((base != null || branch != null) && !Boolean.TRUE.equals(worktree)) {
        throw ErrorCode.INVALID_PARAMS.because("'base' and 'branch' go with 'worktree'");
      }
      if (acpVersion != null && acpVersion != 1 && acpVersion != 2) {
        throw ErrorCode.INVALID_PARAMS.because("'acpVersion' must be 1 or 2");
      }
      Ids.check("sessionId", sessionId);
      if (title != null) {
        title = checkedTitle(title);
      }
      Binder.checkCount("mcpServers", mcpServers == null ? 0 : mcpServers.size());
      checkMcpServers(mcpServers);
    }

    /** Says whether any MCP server is more than a URL, however the agent might read it. */
    public boolean runsCommands() {
      return mcpServers != null
          && !mcpServers.stream()
              .allMatch(server ->
                  Set.of("type", "name", "url", "headers").containsAll(server.propertyNames())
                      && Set.of("http", "sse").contains(Json.text(server, "type", "http")));
    }

    public CreateSession movedTo(String id, String folder) {
      return new CreateSession(
          agent,
          folder,
          title,
          mcpServers,
          id,
          background,
          worktree,
          readOnly,
          acpVersion,
          host,
          base,
          branch,
          model,
          check,
          bounds);
    }

    public CreateSession(
        String agent,
        String cwd,
        @Nullable String title,
        @Nullable List<JsonNode> mcpServers,
        @Nullable String sessionId,
        @Nullable Boolean background,
        @Nullable Boolean worktree,
        @Nullable Boolean readOnly) {
      this(
          agent,
          cwd,
          title,
          mcpServers,
          sessionId,
          background,
          worktree,
          readOnly,
          null,
          null,
          null,
          null,
          null,
          null,
          null);
    }

    public CreateSession(
        String agent,
        String cwd,
        @Nullable String title,
        @Nullable List<JsonNode> mcpServers,
        @Nullable String sessionId,
        @Nullable Boolean background) {
      this(agent, cwd, title, mcpServers, sessionId, background, null, null);
    }

    public CreateSession(String agent, String cwd) {
      this(agent, cwd, null, null, null, null);
    }
  }

  public record ListSessions(
      @Nullable String cursor,
      @Nullable Integer limit,
      @Nullable SessionState state,
      @Nullable String agent,
      @Nullable String cwd,
      @Nullable Boolean archived,
      @Nullable Boolean urgentFirst) {
    public ListSessions(
        @Nullable String cursor,
        @Nullable Integer limit,
        @Nullable SessionState state,
        @Nullable String agent,
        @Nullable String cwd) {
      this(cursor, limit, state, agent, cwd, null, null);
    }

    /** The store leaves out nothing unless it is told to. */
    public ListSessions archivedOnlyIfAsked() {
      return new ListSessions(
          cursor, limit, state, agent, cwd, Boolean.TRUE.equals(archived), urgentFirst);
    }

    public boolean admits(SessionSummary session) {
      return (archived == null || archived == Boolean.TRUE.equals(session.archived()))
          && (state == null || state == session.state())
          && (agent == null || agent.equals(session.agent()))
          && (cwd == null || cwd.equals(session.cwd()));
    }
  }

  public record SessionPage(List<SessionSummary> sessions, @Nullable String nextCursor) {}

  public record RenameSession(String sessionId, String title) implements AboutSession {
    public RenameSession {
      title = checkedTitle(title);
    }
  }

  public record ConfigureSession(String sessionId, String setting, JsonNode value)
      implements AboutSession {}

  public record SessionSettings(List<Setting> settings) {}

  public record PinSession(String sessionId, Boolean pinned) implements AboutSession {}

  public record SetTerms(String sessionId, @Nullable String check, @Nullable Bounds bounds)
      implements AboutSession {
    public SetTerms {
      check = Bounds.checkedCommand(check);
    }
  }

  public record SleepSession(String sessionId, @Nullable Boolean force) implements AboutSession {}

  static void checkMcpServers(@Nullable List<JsonNode> servers) {
    if (servers != null
        && !servers.stream()
            .allMatch(server ->
                server.path("name").isString()
                    && (server.path("command").isString() || server.path("url").isString()))) {
      throw ErrorCode.INVALID_PARAMS.because(
          "Each of 'mcpServers' needs a 'name', and a 'command' or a 'url'");
    }
  }

  private static String checkedTitle(String given) {
    String title = OneLine.of(given);
    if (title.isBlank() || title.length() > MAX_TITLE) {
      throw ErrorCode.INVALID_PARAMS.because("'title' must be 1 to %d characters", MAX_TITLE);
    }
    return title;
  }
}
