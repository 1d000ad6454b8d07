package dev.stayline.cli.tasks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.OutputDetail;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.StreamScreen;
import dev.stayline.cli.display.Style;
import dev.stayline.cli.display.Transcript;
import dev.stayline.cli.session.SessionTable;
import dev.stayline.feature.inbox.InboxOperations.InboxPage;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TaskCheck;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Shows the inbox's items. */
final class Items {
  private static final int OUTPUT_LINES = 12;

  private Items() {}

  static String label(InboxItem item) {
    return switch (item.kind()) {
      case REQUEST -> "asks";
      case LOGIN -> "needs a login";
      case FAILURE -> "failed";
      case BOUND -> "stopped";
      case CHECK_FAILED -> "check failed";
      case PROBLEM -> "problem";
      case FINISHED -> "finished";
    };
  }

  static Style style(InboxItem item) {
    return switch (item.kind()) {
      case REQUEST, LOGIN, BOUND -> Style.ASK;
      case FAILURE, CHECK_FAILED, PROBLEM -> Style.BAD;
      case FINISHED -> Style.GOOD;
    };
  }

  static String where(SessionSummary session) {
    return "%s in %s%s"
        .formatted(
            session.agent(),
            SessionTable.folderOf(session),
            session.branch() == null ? "" : " (" + session.branch() + ")");
  }

  /** Returns all that there is to decide on, as printable lines. */
  static List<String> details(InboxItem item) {
    List<String> lines = new ArrayList<>();
    if (item.request() != null) {
      ByteArrayOutputStream shown = new ByteArrayOutputStream();
      PrintStream into = new PrintStream(shown, true, UTF_8);
      new Transcript(
              new StreamScreen(into, into, false),
              Transcript.Detail.REPLY,
              UnaryOperator.identity(),
              OutputDetail.LIVE)
          .request(item.request());
      shown.toString(UTF_8).lines().forEach(lines::add);
    } else {
      item.text().lines().forEach(lines::add);
    }
    TaskCheck check =
        item.session() == null || item.request() != null ? null : item.session().check();
    if (check != null) {
      lines.add("Check: `%s` %s".formatted(check.command(), Conditions.of(check)));
    }
    List<String> output = requireNonNullElse(item.output(), "").lines().toList();
    output
        .subList(Math.max(0, output.size() - OUTPUT_LINES), output.size())
        .forEach(line -> lines.add("  | " + line));
    if (item.changes() != null) {
      lines.add("Changed: " + Amounts.changes(item.changes()));
    }
    return lines.stream().flatMap(line -> Printable.text(line).lines()).toList();
  }

  /** Returns the commands that deal with it. */
  static String advice(InboxItem item) {
    SessionSummary session = item.session();
    if (session == null) {
      return "stayline inbox done " + item.itemId();
    }
    String id = session.sessionId();
    String done = " · inbox done " + id;
    return "stayline "
        + switch (item.kind()) {
          case REQUEST ->
              "approve %1$s %2$s · deny %1$s %2$s [-m WHY]"
                  .formatted(id, requireNonNull(item.request()).requestId());
          case LOGIN -> "login " + session.agent() + done;
          case FAILURE -> "resume %1$s · retry %1$s".formatted(id) + done;
          case BOUND, CHECK_FAILED -> "resume %1$s · diff %1$s".formatted(id) + done;
          case PROBLEM, FINISHED -> (item.changes() == null ? "log " : "diff ") + id + done;
        };
  }

  static String rest(InboxPage page) {
    return "%d at work, %d paused%s"
        .formatted(
            page.working(),
            page.paused(),
            page.more() == 0 ? "" : ", and %d more in the inbox".formatted(page.more()));
  }
}
