package dev.stayline.feature.conversation;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.AgentDescription;
import dev.stayline.protocol.operation.AgentOperations.DescribeAgent;
import dev.stayline.protocol.operation.AgentOperations.Feature;
import dev.stayline.protocol.operation.GatewayOperations;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The handlers of the operations on agents' abilities and extensions. */
record AgentHandlers(Core core, AgentProbes probes) {
  void addTo(Catalogue catalogue) {
    catalogue.add(GatewayOperations.AGENTS, (_, _) -> core.read(core.roster()::list));
    catalogue.add(AgentOperations.DESCRIBE, (in, call) -> describe(in, call.device()));
    catalogue.add(
        AgentOperations.CALL, (in, call) -> call.whileWanted(core.sessions().call(in, call.by())));
  }

  private CompletableFuture<AgentDescription> describe(DescribeAgent request, Device device) {
    return core.read(() -> agentFor(request, device))
        .thenCompose(agent ->
            // An observer starts no process, not even this one.
            (device.role().includes(Role.DRIVER)
                    ? probes.introduce(agent)
                    : completedFuture(core.roster().handshake(agent)))
                .thenApply(handshake -> description(agent, handshake, device.role())));
  }

  private String agentFor(DescribeAgent request, Device device) {
    if (device.sessionId() != null && !device.isAgent()) {
      return SessionDetails.read(core.store(), device.sessionId()).agent();
    }
    return request.agent() == null
        ? core.roster().list().defaultAgent()
        : core.roster().requireKnown(request.agent());
  }

  private static AgentDescription description(String agent, Optional<Handshake> known, Role role) {
    return known
        .map(handshake ->
            new AgentDescription(
                agent,
                role,
                handshake.name(),
                handshake.version(),
                Arrays.stream(Feature.values())
                    .filter(feature -> handshake.can(Handshake.Ability.valueOf(feature.name())))
                    .toList(),
                role == Role.OWNER ? handshake.logins() : List.of(),
                handshake.meta(),
                handshake.capabilityMeta()))
        .orElseGet(
            () -> new AgentDescription(agent, role, null, null, List.of(), List.of(), null, null));
  }
}
