package dev.stayline.feature.conversation;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.TurnOperations;

/** Sessions and their turns, with the agents that run them and the rules that answer them. */
public final class ConversationFeature {
  public static final Declarations DECLARATIONS =
      Declarations.of(
          SessionOperations.class,
          TurnOperations.class,
          EventOperations.class,
          ConnectionOperations.class,
          PolicyOperations.class,
          AgentOperations.class);

  private ConversationFeature() {}

  public static void install(Core core) {
    Catalogue catalogue = core.catalogue();
    new SessionHandlers(core).addTo(catalogue);
    new PolicyHandlers(core).addTo(catalogue);
    new ConnectionHandlers(
            core.connections(), core.store(), core.journal(), core.history(), core.readers())
        .addTo(catalogue);
    AgentProbes probes = core.probes();
    new AgentHandlers(core, probes).addTo(catalogue);
  }
}
