package dev.stayline.feature.terminal;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.core.terminal.Terminal;
import dev.stayline.core.terminal.TerminalRecord;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.feature.terminal.TerminalOperations.FollowTerminal;
import dev.stayline.feature.terminal.TerminalOperations.NamedCommand;
import dev.stayline.feature.terminal.TerminalOperations.OpenTerminal;
import dev.stayline.feature.terminal.TerminalOperations.ShareTerminal;
import dev.stayline.feature.terminal.TerminalOperations.TerminalInfo;
import dev.stayline.feature.terminal.TerminalOperations.TerminalList;
import dev.stayline.feature.terminal.TerminalOperations.TerminalOutput;
import dev.stayline.feature.terminal.TerminalOperations.TerminalText;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.ProjectCommands;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.tmux.PaneSnapshot;
import dev.stayline.ground.tmux.Tmux;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Lets people open terminals, and decides who may see and use each. */
public record TerminalHandlers(Core core, Terminals terminals) {
  public static final Declarations DECLARATIONS = Declarations.of(TerminalOperations.class);

  public static void install(Core core) throws IOException {
    Terminals terminals = core.terminals();
    terminals.adopt();
    TerminalHandlers handlers = new TerminalHandlers(core, terminals);
    handlers.addTo(core.catalogue());
    core.every(1, terminals::tick);
    core.feeds()
        .onDeletion(
            sessionId -> handlers.inBackground(() -> terminals.end(terminals.of(sessionId))));
    core.every(3, () -> handlers.inBackground(handlers::review));
    core.reporting()
        .addChecks(() ->
            Stream.of(
                terminals.hasTmux()
                    ? Check.ok("terminals", "tmux is installed")
                    : Check.warning(
                        "terminals", "There are no terminals without tmux", Tmux.REMEDY)));
    core.reporting()
        .addMetrics(readings ->
            readings.gauge(
                "terminals", "Terminals that are open.", terminals.matching(_ -> true).size()));
  }

  private void inBackground(Jobs.Work<None> work) {
    if (!terminals.matching(_ -> true).isEmpty()) {
      var _ = core.work().jobs().run("terminals", "the terminals", null, work);
    }
  }

  /** Ends those whose session has left this host, or has lost a grant that they still have. */
  private None review() throws IOException, InterruptedException {
    for (String sessionId :
        terminals.matching(record -> record.login() == null).stream()
            .map(terminal -> terminal.record().sessionId())
            .collect(toSet())) {
      List<Terminal> own = terminals.of(sessionId);
      StoredSession session = core.store().session(sessionId).orElse(null);
      if (session == null
          || core.hosts()
              .ownName()
              .filter(name -> !name.equals(requireNonNullElse(session.summary().host(), name)))
              .isPresent()) {
        terminals.end(own);
      } else if (own.stream().anyMatch(terminal -> !terminal.record().grants().isEmpty())) {
        List<Grant> left = grantsOf(sessionId);
        List<Terminal> tooWide =
            own.stream().filter(terminal -> !left.containsAll(terminal.record().grants())).toList();
        terminals.end(tooWide);
        if (!tooWide.isEmpty()) {
          var _ =
              core.sessions()
                  .record(
                      sessionId,
                      List.of(
                          new EventData.SessionNotice(
                              "A grant has been taken back, so the terminals that had it have been closed.")),
                      null);
        }
      }
    }
    return None.NONE;
  }

  private List<Grant> grantsOf(String sessionId) {
    SessionDetails.Granted granted = SessionDetails.granted(core.store(), core.roster(), sessionId);
    return core.sandbox().grantsOf(granted.names(), granted.own());
  }

  private void addTo(Catalogue catalogue) {
    catalogue.add(TerminalOperations.OPEN, this::open);
    catalogue.add(
        TerminalOperations.LIST,
        (in, call) -> core.work().read(call, null, () -> list(in.sessionId(), call.device())));
    catalogue.add(
        TerminalOperations.WRITE,
        (in, call) ->
            toUse(in.terminalId(), call).write(in.text(), Boolean.TRUE.equals(in.paste())));
    catalogue.add(
        TerminalOperations.RESIZE,
        (in, call) -> toUse(in.terminalId(), call).resize(in.columns(), in.rows()));
    catalogue.add(
        TerminalOperations.READ,
        (in, call) -> {
          Terminal terminal = toWatch(in.terminalId(), call);
          TerminalInfo before = describe(terminal, call.device());
          return terminal
              .text()
              .thenApply(text -> new TerminalText(text, before.ended(), before.exitCode()));
        });
    catalogue.add(TerminalOperations.FOLLOW, this::follow);
    catalogue.add(TerminalOperations.SHARE, this::share);
    catalogue.add(
        TerminalOperations.CLOSE,
        (in, call) -> {
          Terminal terminal = toUse(in.terminalId(), call);
          return core.work().change(call, "the terminal", () -> terminals.end(List.of(terminal)));
        });
  }

  private Terminal toWatch(String terminalId, Call call) {
    return terminals
        .find(terminalId)
        .filter(terminal ->
            terminal.record().letsWatch(call.device()) && core.devices().isActive(call.by()))
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no such terminal: it has been closed, or is not shared with this device"));
  }

  private Terminal toUse(String terminalId, Call call) {
    Terminal terminal = toWatch(terminalId, call);
    if (!terminal.record().letsType(call.device())) {
      throw ErrorCode.FORBIDDEN.because(
          "This terminal is not confined, so only an owner may use it");
    }
    return terminal;
  }

  private CompletableFuture<TerminalInfo> open(OpenTerminal request, Call call) {
    boolean unconfined = Boolean.TRUE.equals(request.unconfined());
    if (unconfined) {
      call.device().require(Role.OWNER, "A terminal that is not confined");
    }
    String id = TerminalRecord.newId(request.sessionId());
    List<String> command =
        request.command() == null ? List.of(shell()) : List.of("/bin/sh", "-c", request.command());
    // Its command is left out, since that may hold a secret.
    Write audit =
        call.device()
            .audit(
                unconfined ? "terminal.opened-unconfined" : "terminal.opened",
                null,
                request.sessionId(),
                id);
    return core.sessions()
        .launchOf(request.sessionId(), command, Ids.next(), !unconfined)
        .thenCompose(launch -> core.journal().write(audit).thenApply(_ -> launch))
        .thenCompose(launch ->
            core.work()
                .change(
                    call,
                    "the terminal",
                    () -> {
                      TerminalRecord record =
                          TerminalRecord.of(
                              id,
                              request.command(),
                              launch,
                              grantsOf(request.sessionId()),
                              unconfined,
                              null,
                              call.by());
                      Terminal terminal =
                          terminals.open(
                              record,
                              launch,
                              requireNonNullElse(request.columns(), 80),
                              requireNonNullElse(request.rows(), 24));
                      return describe(terminal, call.device());
                    }));
  }

  /** A service's user may have a shell that only refuses. */
  private static String shell() {
    return Stream.of(System.getenv().getOrDefault("SHELL", ""), "/bin/bash")
        .filter(
            shell -> shell.matches("/.*(?<!nologin|false)") && Files.isExecutable(Path.of(shell)))
        .findFirst()
        .orElse("/bin/sh");
  }

  private TerminalList list(String sessionId, Device device) {
    PinnedFolder place = SessionDetails.place(core.store(), sessionId);
    List<TerminalInfo> visible =
        terminals.of(sessionId).stream()
            .filter(terminal -> terminal.record().letsWatch(device))
            .map(terminal -> describe(terminal, device))
            .toList();
    try {
      Map<String, String> named =
          device.role() == Role.OBSERVER
              ? Map.of()
              : ProjectCommands.read(
                      settingsFolderOf(place.root()), settingsFolderOf(place.origin()))
                  .named();
      return new TerminalList(
          visible,
          named.entrySet().stream()
              .map(each -> new NamedCommand(each.getKey(), each.getValue()))
              .toList(),
          null);
    } catch (StaylineException e) {
      return new TerminalList(visible, List.of(), e.getMessage());
    }
  }

  private static Path settingsFolderOf(String folder) {
    return Repositories.around(Path.of(folder))
        .map(Repositories.Checkout::top)
        .orElse(Path.of(folder));
  }

  private static TerminalInfo describe(Terminal terminal, Device device) {
    boolean ended = terminal.hasEnded();
    TerminalRecord record = terminal.record();
    return new TerminalInfo(
        record.terminalId(),
        record.command(),
        record.sandbox(),
        record.shared(),
        ended,
        ended ? record.exitCode() : null,
        record.letsType(device),
        record.openedBy(),
        record.openedAt());
  }

  private CompletableFuture<TerminalOutput> follow(FollowTerminal request, Call call) {
    Terminal terminal = toWatch(request.terminalId(), call);
    // From before, so that the last reply has the last picture.
    TerminalInfo before = describe(terminal, call.device());
    return call.whileWanted(
        terminal
            .follow(request.cursor(), !Boolean.TRUE.equals(request.screenOnly()))
            .thenApply(frame -> {
              var _ =
                  toWatch(request.terminalId(), call); // The right may have ended during the wait.
              PaneSnapshot picture = frame.picture();
              return new TerminalOutput(
                  frame.cursor(),
                  frame.text(),
                  picture == null ? null : picture.columns(),
                  picture == null ? null : picture.rows(),
                  before.ended(),
                  before.exitCode());
            }));
  }

  private CompletableFuture<None> share(ShareTerminal request, Call call) {
    Terminal terminal = toUse(request.terminalId(), call);
    if (terminal.record().login() != null) {
      throw ErrorCode.FORBIDDEN.because("A login's terminal cannot be shared");
    }
    return core.journal()
        .write(
            call.device()
                .audit(
                    request.shared() ? "terminal.shared" : "terminal.unshared",
                    null,
                    request.sessionId(),
                    request.terminalId()))
        .thenCompose(_ ->
            core.work()
                .change(
                    call,
                    "the terminal",
                    () -> {
                      terminals.share(terminal, request.shared());
                      return None.NONE;
                    }));
  }
}
