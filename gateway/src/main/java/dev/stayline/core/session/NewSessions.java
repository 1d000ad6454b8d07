package dev.stayline.core.session;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.session.process.Confinement;
import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.RawCheckpoint;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.sandbox.Wall;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.SessionCreated;
import dev.stayline.protocol.operation.ProcessOperations.StartProcess;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Makes the first state and the first events of a session. */
record NewSessions(SessionEnvironment environment) {
  /** {@code parentId} is the session whose agent asks for this one. Blocks to read that. */
  Session create(
      String id,
      CreateSession request,
      PinnedFolder place,
      String by,
      @Nullable String parentId,
      @Nullable Beginning beginning) {
    Optional<Profile> profile = environment.agents().profile(request.agent());
    SessionCheckpoint checkpoint =
        checkpointOf(
            request.agent(),
            request.cwd(),
            Stream.concat(
                    profile.map(Profile::mcpServers).stream(),
                    Stream.ofNullable(request.mcpServers()))
                .flatMap(List::stream)
                .toList());
    checkpoint.place = place;
    checkpoint.pinnedAgent = environment.agents().pin(request.agent());
    checkpoint.acpVersion = requireNonNullElse(request.acpVersion(), Handshake.NEWEST);
    checkpoint.title = request.title();
    checkpoint.titledByUser = request.title() != null;
    instruct(profile, checkpoint);
    if (request.model() != null) {
      checkpoint.wantedModel = request.model();
    }
    checkpoint.allowance = Allowance.of(request.check(), request.bounds(), by);
    checkpoint.rules = profile.map(Profile::rules).orElse(List.of());
    if (beginning instanceof Beginning.Fork fork) {
      fork.adopt(checkpoint, environment.agents());
    } else if (beginning instanceof Beginning.Imported(String agentSessionId)) {
      checkpoint.agentSessionId = agentSessionId;
      checkpoint.hasContext = true;
      checkpoint.importing = true;
    }
    if (parentId != null) {
      inherit(parentId, checkpoint);
    }
    Session session = new Session(id, checkpoint, null, environment);
    session.ledger().add(new SessionCreated(request.agent(), request.cwd(), request.title()), by);
    if (!checkpoint.rules.isEmpty()) {
      session.ledger().add(new PolicyChanged(checkpoint.rules), by);
    }
    if (parentId != null) {
      session.ledger().audit("session.delegated", by, request.agent() + " in " + request.cwd());
    }
    if (beginning instanceof Beginning.Fork fork) {
      fork.copyInto(session, by);
    }
    session.start();
    return session;
  }

  static void instruct(Optional<Profile> profile, SessionCheckpoint checkpoint) {
    checkpoint.instructions = profile.map(Profile::instructions).orElse(null);
    // With a provider, the agent is told its model as it starts.
    checkpoint.wantedModel =
        profile.filter(given -> given.provider() == null).map(Profile::model).orElse(null);
  }

  /**
   * A child is no way around its parent's deny and ask rules or its bounds, nor to wider grants.
   */
  private void inherit(String parentId, SessionCheckpoint child) {
    SessionCheckpoint parent =
        SessionCheckpoint.read(
            environment
                .store()
                .session(parentId)
                .orElseThrow(() -> StoredSession.notFound(parentId)));
    List<String> guards =
        Optional.ofNullable(parent.process)
            .flatMap(process -> environment.processes().guardsOf(process.id))
            .stream()
            .flatMap(own -> own.walls().all().stream())
            .filter(Wall::guarded)
            .map(wall -> wall.path().toString())
            .toList();
    child.parent =
        new SessionCheckpoint.Parent(
            parentId, Confinement.namesOf(parent, environment.agents()), guards);
    for (Allowance above : parent.allowances()) {
      child.allowance = above.confine(child.allowance);
    }
    child.rules =
        Stream.concat(parent.rules.stream().filter(Rule::restricts), child.rules.stream())
            .distinct()
            .toList();
  }

  /** Creates the record of a raw process, which {@link RawProcess#start} then starts. */
  Session createRaw(StartProcess request, String by) {
    SessionCheckpoint checkpoint = checkpointOf(request.agent(), request.cwd(), List.of());
    checkpoint.raw = new RawCheckpoint();
    checkpoint.place = PinnedFolder.pin(request.cwd(), false, null);
    Session session = new Session(request.processId(), checkpoint, null, environment);
    session.ledger().add(new SessionCreated(request.agent(), request.cwd(), null), by);
    return session;
  }

  private SessionCheckpoint checkpointOf(String agent, String cwd, List<JsonNode> mcpServers) {
    return new SessionCheckpoint(
        new SessionCheckpoint.Origin(
            agent, cwd, mcpServers, Ledger.stamp(environment.time().wallMillis())));
  }
}
