package dev.stayline.cli.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Times;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/** Shows sessions a line each. */
public final class SessionTable {
  private SessionTable() {}

  public static void print(Io io, List<SessionSummary> sessions) {
    io.table(
        List.of("SESSION", "STATE", "AGENT", "SANDBOX", "ACTIVE", "FOLDER", "BRANCH", "TITLE"),
        sessions.stream().map(SessionTable::row));
  }

  /** A worktree goes by its repository. */
  public static String folderOf(SessionSummary session) {
    boolean inWorktree =
        session.repository() != null && !Path.of(session.cwd()).startsWith(session.repository());
    return (session.host() == null ? "" : session.host() + ":")
        + (inWorktree ? requireNonNull(session.repository()) : session.cwd())
            .replaceFirst("^" + Pattern.quote(RealPath.expandHome("~")) + "(?=/|$)", "~");
  }

  private static List<String> row(SessionSummary session) {
    String state =
        (Boolean.TRUE.equals(session.unreachable())
                ? "unreachable"
                : Conditions.of(session.state(), session.progress()))
            + (session.unread() ? "*" : "")
            + (session.queued() == 0 ? "" : " +" + session.queued() + " queued")
            + (session.rulesGap() == null ? "" : " (rules do not hold)");
    return List.of(
        session.sessionId(),
        state,
        session.agent(),
        Objects.toString(session.sandbox(), "-"),
        Times.ago(session.updatedAt()),
        folderOf(session),
        requireNonNullElse(session.branch(), "-"),
        Excerpt.of(requireNonNullElse(session.title(), ""), 50)
            + Conditions.activity(session)
                .map(reason -> " — " + Excerpt.of(reason, 120))
                .orElse(""));
  }
}
