package dev.stayline.cli.admin;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.HostOperations.DrainHost;
import dev.stayline.protocol.operation.HostOperations.HostInfo;
import dev.stayline.protocol.operation.HostOperations.HostList;
import dev.stayline.protocol.operation.HostOperations.MoveSession;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "hosts",
    description =
        "List the hosts that share a PostgreSQL store. A * marks the host that this command is connected to.",
    subcommands = {HostsCommand.Drain.class, HostsCommand.Resume.class, HostsCommand.Move.class})
public final class HostsCommand extends ClientCommand {
  @Override
  public Integer call() {
    HostList list = ask(HostOperations.LIST, None.NONE);
    if (json) {
      io.json(list);
    } else if (list.hosts().isEmpty()) {
      io.note(
          "This gateway is the only host. To add hosts, give several gateways the same PostgreSQL url under [store].");
    } else {
      io.table(
          List.of("HOST", "STATE", "AGENTS", "BUSY", "VERSION", ""),
          list.hosts().stream()
              .map(host ->
                  List.of(
                      host.name() + (host.current() ? "*" : ""),
                      !host.reachable()
                          ? (host.draining() ? "retired" : "unreachable")
                          : host.draining() ? "draining" : "ready",
                      Integer.toString(host.runningAgents()),
                      Integer.toString(host.busy()),
                      host.version(),
                      host.rooms() ? "keeps the rooms" : "")));
    }
    return DONE;
  }

  @Command(
      name = "drain",
      description = "Stop placing new sessions on a host. Its current sessions keep running.")
  static final class Drain extends ClientCommand {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);

    @Parameters(paramLabel = "HOST")
    String host = "";

    @Option(names = "--wait", description = "Return only when none of its agents is in a turn.")
    boolean wait;

    @Override
    public Integer call() throws InterruptedException {
      ask(HostOperations.DRAIN, new DrainHost(host, true));
      HostInfo now = state();
      if (wait && now.busy() > 0) {
        io.note(
            "%s is draining, and waits for %s. `stayline inbox` shows any that needs an answer."
                .formatted(host, Io.count(now.busy(), "busy agent")));
      }
      for (; wait && now.busy() > 0; now = state()) {
        if (!now.reachable()) {
          throw ErrorCode.HOST_UNREACHABLE.because(
              "The host %s is draining, but it is unreachable, so its turns cannot end", host);
        }
        Thread.sleep(LOOK_EVERY);
      }
      return report(
          now,
          "%s is draining. It has %s, %d of them busy."
              .formatted(host, Io.count(now.runningAgents(), "agent"), now.busy()));
    }

    private HostInfo state() {
      return ask(HostOperations.LIST, None.NONE).hosts().stream()
          .filter(each -> each.name().equals(host))
          .findFirst()
          .orElseThrow(() -> ErrorCode.NOT_FOUND.because("The host %s has been renamed", host));
    }
  }

  @Command(name = "resume", description = "Undo a drain.")
  static final class Resume extends ClientCommand {
    @Parameters(paramLabel = "HOST")
    String host = "";

    @Override
    public Integer call() {
      return report(
          ask(HostOperations.DRAIN, new DrainHost(host, false)),
          host + " takes new sessions again.");
    }
  }

  @Command(
      name = "move",
      description =
          "Give a session that is asleep, or whose host is unreachable, to another host. Its files do not move.")
  static final class Move extends ClientCommand {
    @Parameters(
        index = "0",
        paramLabel = "SESSION",
        description = "A session's id, or its first characters.")
    String session = "";

    @Parameters(
        index = "1",
        arity = "0..1",
        paramLabel = "HOST",
        description = "Default: the host that this command is connected to.")
    @Nullable String host;

    @Option(
        names = "--force",
        description =
            "Even if that host lacks the agent or the folder, as for a session that is only to be deleted.")
    boolean force;

    @Override
    public Integer call() {
      SessionDetail moved =
          ask(HostOperations.MOVE, new MoveSession(session(session).sessionId(), host, force));
      return report(
          moved, "The session %s is on %s now.".formatted(moved.sessionId(), moved.host()));
    }
  }
}
