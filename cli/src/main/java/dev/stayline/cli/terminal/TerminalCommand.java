package dev.stayline.cli.terminal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.core.terminal.TerminalRecord;
import dev.stayline.feature.terminal.TerminalOperations;
import dev.stayline.feature.terminal.TerminalOperations.NamedCommand;
import dev.stayline.feature.terminal.TerminalOperations.OpenTerminal;
import dev.stayline.feature.terminal.TerminalOperations.ShareTerminal;
import dev.stayline.feature.terminal.TerminalOperations.TerminalInfo;
import dev.stayline.feature.terminal.TerminalOperations.TerminalList;
import dev.stayline.feature.terminal.TerminalOperations.TerminalRef;
import dev.stayline.feature.terminal.TerminalOperations.TerminalText;
import dev.stayline.feature.terminal.TerminalOperations.WriteTerminal;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "terminal",
    description = {
      "Use a terminal in a session's folder: its newest, or else a new one.",
      "Ctrl-] detaches, and leaves it running."
    })
public final class TerminalCommand extends SessionCommand {
  @Option(
      names = {"-t", "--terminal"},
      paramLabel = "ID",
      description = "This terminal, or the one whose id starts so.")
  @Nullable String terminal;

  @Option(names = "--new", description = "Open another.")
  boolean another;

  @Option(
      names = {"-c", "--command"},
      paramLabel = "COMMAND",
      description = "Open another for this command, or for the one that the repository names so.")
  @Nullable String command;

  @Option(names = "--unconfined", description = "Open another, outside the sandbox. For owners.")
  boolean unconfined;

  @ArgGroup Instead instead = new Instead();

  static final class Instead {
    @Option(
        names = {"-d", "--detach"},
        description = "Only open it, and print its id.")
    boolean detach;

    @Option(names = "--list", description = "List the terminals, and the repository's commands.")
    boolean list;

    @Option(names = "--read", description = "Print its scrollback and screen.")
    boolean read;

    @Option(names = "--type", paramLabel = "LINE", description = "Type a line into it.")
    @Nullable String line;

    @Option(
        names = "--share",
        negatable = true,
        description = "Let all who can see the session watch it, or not.")
    @Nullable Boolean share;

    @Option(names = "--close", description = "End it, with all that it has started.")
    boolean close;

    boolean needsOne() {
      return read || close || line != null || share != null;
    }
  }

  @Override
  public Integer call() throws IOException {
    boolean opens = another || command != null || unconfined || instead.detach;
    if (opens && (terminal != null || instead.list || instead.needsOne())) {
      throw new WrongUse("Either open a terminal, or act on one that there is");
    }
    boolean namesSession = session == null && terminal != null && terminal.contains(".");
    String sessionId =
        namesSession
            ? TerminalRecord.sessionOf(requireNonNull(terminal))
            : sessionToChange(session).sessionId();
    TerminalList all = ask(TerminalOperations.LIST, new SessionRef(sessionId));
    if (instead.list) {
      return list(all);
    } else if (instead.needsOne()) {
      return actOn(
          chosen(all, true)
              .orElseThrow(
                  () -> new WrongUse("This session has no terminal. `stayline terminal` opens one"))
              .terminalId());
    } else if (!instead.detach && !io.interactive()) {
      throw new WrongUse(
          "This needs a terminal of your own. Without one, use --detach, --type and --read");
    }
    TerminalInfo found =
        (opens ? Optional.<TerminalInfo>empty() : chosen(all, false))
            .orElseGet(() -> open(sessionId, all));
    if (instead.detach) {
      return report(found, found.terminalId());
    }
    io.note(
        "Ctrl-] detaches.%s%s"
            .formatted(
                found.sandbox() == SandboxKind.OFF ? " This terminal is not confined." : "",
                found.mayType() ? "" : " You can only watch."));
    Optional<Integer> status = new TerminalRelay(this, found.terminalId(), found.mayType()).run();
    if (status.isEmpty()) {
      io.note("Detached. `stayline terminal -t %s` comes back.".formatted(found.terminalId()));
    }
    return status.orElse(DONE);
  }

  private Optional<TerminalInfo> chosen(TerminalList all, boolean orEnded) {
    List<TerminalInfo> matching =
        all.terminals().stream()
            .filter(each ->
                terminal == null
                    ? orEnded || !each.ended()
                    : each.terminalId().startsWith(terminal))
            .toList();
    boolean mustBeOne =
        terminal != null || instead.close || instead.line != null || instead.share != null;
    if (mustBeOne && (matching.size() > 1 || (matching.isEmpty() && terminal != null))) {
      throw new WrongUse(
          "%s fit. Name one with --terminal; --list shows their ids"
              .formatted(Io.count(matching.size(), "terminal")));
    }
    return matching.reversed().stream().findFirst();
  }

  private TerminalInfo open(String sessionId, TerminalList all) {
    String script =
        all.commands().stream()
            .filter(named -> named.name().equals(command))
            .findFirst()
            .map(NamedCommand::command)
            .orElse(command);
    return once(
        TerminalOperations.OPEN, new OpenTerminal(sessionId, script, unconfined, null, null));
  }

  private int actOn(String id) {
    if (instead.read) {
      TerminalText text = ask(TerminalOperations.READ, new TerminalRef(id));
      return report(text, Printable.text(text.text()));
    } else if (instead.line != null) {
      return report(
          once(TerminalOperations.WRITE, new WriteTerminal(id, instead.line + "\r", false)),
          "Typed.");
    } else if (instead.share != null) {
      return report(
          ask(TerminalOperations.SHARE, new ShareTerminal(id, instead.share)),
          instead.share ? "All who can see the session can watch it." : "It is no longer shared.");
    }
    return report(once(TerminalOperations.CLOSE, new TerminalRef(id)), "Closed.");
  }

  private int list(TerminalList all) {
    if (json || all.terminals().isEmpty()) {
      report(all, "This session has no terminal.");
    } else {
      io.table(
          List.of("TERMINAL", "STATE", "SANDBOX", "COMMAND"),
          all.terminals().stream()
              .map(each ->
                  List.of(
                      each.terminalId(),
                      (!each.ended()
                              ? "running"
                              : each.exitCode() == null ? "lost" : "exited " + each.exitCode())
                          + (each.shared() ? ", shared" : ""),
                      each.sandbox().toString(),
                      Printable.line(requireNonNullElse(each.command(), "shell")))));
    }
    all.commands()
        .forEach(named ->
            io.note(
                Printable.line("--command %s runs: %s".formatted(named.name(), named.command()))));
    Optional.ofNullable(all.problem()).map(Printable::line).ifPresent(io::note);
    return DONE;
  }
}
