package dev.stayline.cli.display;

import dev.stayline.protocol.operation.GitOperations.Commit;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.WorktreeOperations.BranchStanding;
import dev.stayline.protocol.operation.WorktreeOperations.Pushed;

/** Puts branches, commits and changed files into one line each. */
public final class GitWords {
  private GitWords() {}

  public static String describe(BranchStanding standing) {
    return (standing.merged()
            ? "Merged into " + standing.base()
            : "%d ahead of and %d behind %s"
                .formatted(standing.ahead(), standing.behind(), standing.base()))
        + (standing.pushed() ? ", and pushed" : "")
        + (standing.updating() ? ". An update is under way" : "")
        + (standing.port() == null ? "" : ". Its PORT is " + standing.port());
  }

  public static String describe(Pushed pushed) {
    return "Pushed %s to %s.".formatted(pushed.branch(), pushed.remote());
  }

  public static String describe(Commit commit) {
    return "%s  %s  %s: %s"
        .formatted(
            brief(commit.id()),
            commit.at().replaceFirst("T.*", ""),
            Printable.line(commit.author()),
            Printable.line(commit.message().lines().findFirst().orElse("")));
  }

  public static String brief(String commit) {
    return commit.substring(0, Math.min(commit.length(), 10));
  }

  public static String describe(FileDiff file) {
    return "%-9s %s%s  %s"
        .formatted(
            file.change(),
            file.oldPath() == null ? "" : Printable.name(file.oldPath()) + " → ",
            Printable.name(file.path()),
            file.binary() ? "(binary)" : "+" + file.added() + " -" + file.removed());
  }

  public static String describe(Omission omission) {
    return "Not shown: "
        + (omission.path().equals(".") ? "" : Printable.name(omission.path()) + ": ")
        + Printable.line(omission.reason());
  }
}
