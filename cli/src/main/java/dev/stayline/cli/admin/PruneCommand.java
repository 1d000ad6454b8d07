package dev.stayline.cli.admin;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.session.SessionTable;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Prune;
import dev.stayline.protocol.operation.UpkeepOperations.Pruned;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "prune",
    description = "Delete old sessions that have no process. Nothing is ever deleted otherwise.")
public final class PruneCommand extends ClientCommand {
  @Option(
      names = "--older-than",
      required = true,
      paramLabel = "TIME",
      description = "How long ago the last event must be, such as 90d or 12h.")
  String olderThan = "";

  @Option(names = "--closed", description = "Only sessions that have been closed.")
  boolean closed;

  @Option(
      names = {"-n", "--dry-run"},
      description = "Only list them.")
  boolean dryRun;

  @Override
  public Integer call() {
    long millis =
        Limit.parseTime(olderThan)
            .orElseThrow(() ->
                new WrongUse("--older-than takes a time above 0, such as 90d (s, m, h or d)"));
    Pruned pruned = once(UpkeepOperations.PRUNE, new Prune(millis / 1000, closed, dryRun));
    if (!json && pruned.count() > 0) {
      SessionTable.print(io, pruned.sessions());
    }
    pruned
        .skipped()
        .forEach(
            host -> io.note("The host " + host + " did not answer, so its sessions were skipped."));
    return report(
        pruned,
        "%s %s with %s."
            .formatted(
                dryRun ? "This would delete" : "Deleted",
                Io.count(pruned.count(), "session"),
                Io.count(pruned.events(), "event")));
  }
}
