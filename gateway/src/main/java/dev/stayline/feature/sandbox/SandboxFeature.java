package dev.stayline.feature.sandbox;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.AgentPort;
import dev.stayline.core.sandbox.Grants;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.feature.sandbox.SandboxOperations.SandboxInfo;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;

/**
 * Lets owners see, try and open the sandbox. The walls themselves are the core's, and stand without
 * it.
 */
public final class SandboxFeature {
  public static final Declarations DECLARATIONS = Declarations.of(SandboxOperations.class);

  private SandboxFeature() {}

  public static void install(Core core, AgentPort.Listener agentsDoor) throws IOException {
    core.agentCredentials().serveWith(agentsDoor);
    GrantHandlers grants = new GrantHandlers(core);
    grants.addTo(core.catalogue());
    core.lifetime().own(new Execs(core)).addTo(core.catalogue());
    core.reporting()
        .addChecks(() -> Stream.concat(Stream.of(check(core.sandbox(), grants)), others(core)));

    Jobs upkeep = core.lifetime().own(new Jobs(1, 1, core.time()));
    Runnable clearAway =
        () -> {
          var _ =
              upkeep.run(
                  "sandbox " + Ids.next(),
                  "the sandbox's folder",
                  null,
                  () -> {
                    core.sandbox().clearAway(id -> core.store().session(id).isPresent());
                    return None.NONE;
                  });
        };
    clearAway.run();
    // Ahead of the first session, which would otherwise wait for the trial.
    var _ = upkeep.run("trial", "the sandbox's folder", null, () -> grants.describe(null));
    core.feeds().onDeletion(_ -> clearAway.run());
  }

  private static Check check(Sandbox sandbox, GrantHandlers handlers) {
    if (!sandbox.isOff()) {
      var _ = sandbox.machine(true);
    }
    SandboxInfo info = handlers.describe(null);
    String gaps = String.join(" ", info.gaps());
    if (info.sandbox() == null) {
      return new Check("sandbox", Health.FAILED, gaps, info.remedy());
    }
    if (info.sandbox() == SandboxKind.OFF) {
      return Check.warning(
          "sandbox",
          gaps,
          "Remove mode = \"off\" from [sandbox], and STAYLINE_SANDBOX from the gateway's environment");
    }
    String confined = "Agents are confined with " + info.sandbox();
    return gaps.isEmpty()
        ? Check.ok("sandbox", confined)
        : new Check("sandbox", Health.WARNING, confined + ". " + gaps, info.remedy());
  }

  private static Stream<Check> others(Core core) {
    Sandbox sandbox = core.sandbox();
    if (sandbox.isOff()) {
      return Stream.of();
    }
    List<String> unconfined =
        core.store().activeSessions().stream()
            .filter(row -> row.processId() != null && row.summary().sandbox() == SandboxKind.OFF)
            .map(row -> row.summary().sessionId())
            .toList();
    List<String> idle =
        sandbox.grants().configured().stream()
            .map(Grants.Entry::grant)
            .filter(grant ->
                Files.notExists(Grants.realPathOf(grant))
                    || sandbox.isPrivate(Grants.realPathOf(grant)))
            .map(Grant::path)
            .toList();
    return Stream.concat(
        Stream.of(
                Check.warning(
                    "sandbox:sessions",
                    "Not confined until they next start: " + String.join(", ", unconfined),
                    "`stayline sleep SESSION` ends a process, and the next prompt starts a confined one"))
            .filter(_ -> !unconfined.isEmpty()),
        Stream.of(
                Check.warning(
                    "sandbox:grants",
                    "These grants open nothing, since they do not exist or are the gateway's own: "
                        + String.join(", ", idle),
                    "Create them, or correct [sandbox] in stayline.toml"))
            .filter(_ -> !idle.isEmpty()));
  }
}
