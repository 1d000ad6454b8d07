package dev.stayline.feature.handover;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.Continuations;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.handover.HandoverOperations.ResumeCommand;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.concurrent.CompletableFuture;

/** Moves conversations between agents, and in and out of their own programs. */
public final class HandoverFeature {
  public static final Declarations DECLARATIONS = Declarations.of(HandoverOperations.class);

  private HandoverFeature() {}

  public static void install(Core core, LocalFolders folders) {
    Catalogue catalogue = core.catalogue();
    Continuations sessions = new Continuations(core.sessions());
    Imports imports = new Imports(core, core.probes(), folders);
    catalogue.add(
        HandoverOperations.HAND_OFF,
        (in, call) ->
            sessions
                .handOver(in.sessionId(), in.agent(), call.by())
                .thenCompose(_ -> detail(core, in.sessionId())));
    catalogue.add(HandoverOperations.CONVERSATIONS, imports::list);
    catalogue.add(
        HandoverOperations.IMPORT,
        (in, call) -> imports.take(in, call).thenCompose(id -> detail(core, id)));
    catalogue.add(
        HandoverOperations.HAND_BACK,
        (in, call) -> sessions.handBack(in.sessionId(), call.by()).thenApply(ResumeCommand::new));
    catalogue.add(
        HandoverOperations.TAKE_BACK,
        (in, _) -> sessions.catchUp(in.sessionId()).thenCompose(_ -> detail(core, in.sessionId())));
  }

  private static CompletableFuture<SessionDetail> detail(Core core, String sessionId) {
    return core.read(() -> SessionDetails.read(core.store(), sessionId));
  }
}
