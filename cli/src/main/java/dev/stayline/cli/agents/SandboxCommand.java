package dev.stayline.cli.agents;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.Endpoint;
import dev.stayline.feature.sandbox.SandboxOperations;
import dev.stayline.feature.sandbox.SandboxOperations.ChangeGrant;
import dev.stayline.feature.sandbox.SandboxOperations.PlacedGrant;
import dev.stayline.feature.sandbox.SandboxOperations.ReadSandbox;
import dev.stayline.feature.sandbox.SandboxOperations.SandboxInfo;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.SandboxKind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "sandbox",
    description = "Show what confines agents, what that leaves open, and what has been granted.",
    subcommands = {SandboxCommand.Add.class, SandboxCommand.Remove.class})
public final class SandboxCommand extends ClientCommand {
  @Option(
      names = {"-s", "--session"},
      paramLabel = "ID",
      description = "For one session.")
  @Nullable String session;

  @Override
  public Integer call() {
    SandboxInfo info =
        ask(
            SandboxOperations.GET,
            new ReadSandbox(session == null ? null : session(session).sessionId()));
    List<String> lines = new ArrayList<>();
    if (info.sandbox() != null && info.sandbox() != SandboxKind.OFF) {
      lines.add(
          "%s confined with %s."
              .formatted(session == null ? "Agents are" : "Its agent is", info.sandbox()));
    }
    info.gaps().forEach(gap -> lines.add("! " + gap));
    if (info.remedy() != null && info.sandbox() != null) {
      lines.add("For the stronger one: " + info.remedy());
    }
    info.grants().forEach(grant -> lines.add(describe(grant)));
    if (info.grants().isEmpty() && info.sandbox() != SandboxKind.OFF) {
      lines.add("Nothing has been granted. To open a path: `stayline sandbox grant read PATH`");
    }
    return report(info, lines.stream().map(Printable::line).collect(joining("\n")));
  }

  private static String describe(PlacedGrant grant) {
    return "%-5s %s  (%s%s)"
        .formatted(
            grant.access(),
            grant.path(),
            whom(grant.sessionId(), grant.agent()),
            grant.configured() ? ", in stayline.toml" : "");
  }

  private static String whom(@Nullable String sessionId, @Nullable String agent) {
    return sessionId != null
        ? "the session " + sessionId
        : agent != null ? "sessions of " + agent : "all sessions";
  }

  /** What {@code grant} and {@code revoke} share. */
  abstract static class Change extends ClientCommand {
    @Parameters(
        index = "0",
        paramLabel = "ACCESS",
        description = "One of: ${COMPLETION-CANDIDATES}.")
    Grant.Right access = Grant.Right.READ;

    @Parameters(
        index = "1",
        paramLabel = "PATH",
        description = "A file or a folder on the gateway's machine.")
    String path = "";

    @Option(
        names = {"-s", "--session"},
        paramLabel = "ID",
        description = "For one session, instead of all.")
    @Nullable String session;

    @Option(
        names = {"-a", "--agent"},
        paramLabel = "NAME",
        description = "For the sessions of one agent or profile.")
    @Nullable String agent;

    final ChangeGrant request() {
      String given =
          session != null
              ? session
              : ((SandboxCommand) requireNonNull(spec).parent().userObject()).session;
      if (given != null && agent != null) {
        throw new WrongUse("Give --session or --agent, not both");
      }
      boolean relative =
          !path.matches("(?s)/.*|~(/.*)?")
              && !path.isEmpty()
              && endpoint() instanceof Endpoint.Local;
      return new ChangeGrant(
          access,
          relative ? io.folder().resolve(path).toAbsolutePath().toString() : path,
          given == null ? null : session(given).sessionId(),
          agent);
    }
  }

  @Command(
      name = "grant",
      description = "Let agents read or write a path, from their next prompt on.")
  static final class Add extends Change {
    @Override
    public Integer call() {
      ChangeGrant request = request();
      Grant grant = once(SandboxOperations.GRANT, request);
      return report(
          grant,
          "Granted to %s, from the next prompt on: %s"
              .formatted(whom(request.sessionId(), agent), Printable.line(grant.toString())));
    }
  }

  @Command(name = "revoke", description = "Take a grant back.")
  static final class Remove extends Change {
    @Override
    public Integer call() {
      return report(once(SandboxOperations.REVOKE, request()), "Revoked, from the next prompt on.");
    }
  }
}
