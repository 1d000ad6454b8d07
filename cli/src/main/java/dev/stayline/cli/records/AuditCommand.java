package dev.stayline.cli.records;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.cli.display.Transcript;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.AuditEntry;
import dev.stayline.protocol.operation.AccessOperations.AuditPage;
import dev.stayline.protocol.operation.AccessOperations.ReadAudit;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "audit",
    description = "List pairings, revocations, claims and approvals, oldest first.")
public final class AuditCommand extends ClientCommand {
  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "The last N. Default: ${DEFAULT-VALUE}. 0 lists all.")
  int limit = 50;

  @Option(
      names = "--session",
      paramLabel = "ID",
      description = "Only this session's entries. A deleted session needs its whole id.")
  @Nullable String session;

  @Override
  public Integer call() {
    if (limit < 0) {
      throw new WrongUse("--limit takes 0 or more");
    }
    String sessionId = sessionId();
    Function<@Nullable Long, AuditPage> before =
        id -> ask(AccessOperations.AUDIT, new ReadAudit(id, 1000, sessionId));
    List<AuditEntry> entries =
        Stream.iterate(
                Optional.of(before.apply(null)),
                Optional::isPresent,
                last ->
                    last.filter(AuditPage::more)
                        .map(page -> before.apply(page.entries().getLast().id())))
            .flatMap(page -> page.orElseThrow().entries().stream())
            .limit(limit == 0 ? Long.MAX_VALUE : limit)
            .toList()
            .reversed();
    if (json) {
      entries.forEach(io::json);
    } else if (entries.isEmpty()) {
      io.note("Nothing has been recorded.");
    } else {
      io.table(
          List.of("TIME", "ACTION", "BY", "SESSION", ""), entries.stream().map(AuditCommand::row));
    }
    return DONE;
  }

  private @Nullable String sessionId() {
    if (session == null
        || !ask(AccessOperations.AUDIT, new ReadAudit(null, 1, session)).entries().isEmpty()) {
      return session;
    }
    return session(session).sessionId();
  }

  private static List<String> row(AuditEntry entry) {
    return List.of(
        Times.local(entry.at()),
        entry.action(),
        Transcript.author(entry.by(), entry.byName())
            + (entry.address() == null ? "" : " at " + entry.address()),
        requireNonNullElse(entry.sessionId(), ""),
        Excerpt.of(entry.detail(), 200));
  }
}
