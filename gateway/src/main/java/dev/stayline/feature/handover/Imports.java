package dev.stayline.feature.handover;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.core.agent.AgentProbe;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.OwnFiles;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.session.Beginning;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.handover.HandoverOperations.AgentConversation;
import dev.stayline.feature.handover.HandoverOperations.ConversationList;
import dev.stayline.feature.handover.HandoverOperations.FindConversations;
import dev.stayline.feature.handover.HandoverOperations.ImportSession;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Finds the conversations that agents keep themselves, and makes sessions of them. */
record Imports(Core core, AgentProbes probes, LocalFolders folders) {
  private static final int MAX_LISTED = 200;
  private static final int MAX_PAGES = 20;

  CompletableFuture<ConversationList> list(FindConversations request, Call call) {
    return call.whileWanted(
        probes.run(starter -> {
          PinnedFolder place = folders.pin(request.cwd(), true, call.device());
          String agent = core.roster().requireKnown(request.agent());
          Map<String, String> taken = sessionsIn(place);
          return new ConversationList(
              saved(agent, place.root(), starter).stream()
                  .map(each ->
                      new AgentConversation(
                          each.agentSessionId(),
                          each.title() == null ? null : Excerpt.of(each.title(), 200),
                          timeOf(each.updatedAt()),
                          taken.get(each.agentSessionId())))
                  .sorted(
                      Comparator.comparing(
                              (AgentConversation each) -> Objects.toString(each.updatedAt(), ""))
                          .reversed())
                  .limit(MAX_LISTED)
                  .toList());
        }));
  }

  private static @Nullable String timeOf(@Nullable String given) {
    try {
      return given == null ? null : Instant.parse(given).truncatedTo(ChronoUnit.SECONDS).toString();
    } catch (DateTimeParseException unknown) {
      return null;
    }
  }

  private List<KnownAgent.SavedSession> saved(
      String agent, String folder, AgentProbes.Starter starter)
      throws IOException, InterruptedException {
    KnownAgent known = core.roster().recognise(agent).orElse(null);
    Optional<List<KnownAgent.SavedSession>> inFiles =
        known == null
            ? Optional.empty()
            : known.savedSessions(new OwnFiles(core.roster().launchAlone(agent).env()), folder);
    if (inFiles.isPresent()) {
      return inFiles.get();
    }
    Duration patience = Duration.ofMillis(core.limits().millis(Limit.START_WITHIN));
    AgentProbe probe = starter.start(probes.confined(agent), AgentProbe.NOBODY);
    Handshake handshake = probes.shakeHands(agent, probe, patience);
    if (!handshake.can(Handshake.Ability.LIST)) {
      throw ErrorCode.CANNOT_RESTORE.because(
          "%s cannot list its conversations. If you know one's id, you can still import that",
          agent);
    }
    List<KnownAgent.SavedSession> found = new ArrayList<>();
    String cursor = null;
    for (int page = 0;
        page == 0 || (cursor != null && page < MAX_PAGES && found.size() < MAX_LISTED);
        page++) {
      JsonNode reply = probe.call(handshake.dialect().orElseThrow().list(folder, cursor), patience);
      for (JsonNode each : reply.path("sessions")) {
        String id = Json.text(each, "sessionId");
        if (id != null && folder.equals(Json.text(each, "cwd", folder))) {
          found.add(
              new KnownAgent.SavedSession(
                  id, Json.text(each, "title"), Json.text(each, "updatedAt")));
        }
      }
      cursor = Json.text(reply, "nextCursor");
    }
    return found;
  }

  /** Returns a folder's sessions by their agents' own ids for them. Blocks. */
  private Map<String, String> sessionsIn(PinnedFolder place) {
    Map<String, String> found = new HashMap<>();
    core.store()
        .forEachSession(session -> {
          if (session.state() != SessionState.CLOSED
              && RealPath.of(Path.of(session.cwd())).equals(Optional.of(Path.of(place.root())))) {
            SessionDetails.agentSessionIds(core.store(), session.sessionId())
                .forEach(id -> found.putIfAbsent(id, session.sessionId()));
          }
        });
    return found;
  }

  private record Target(PinnedFolder place, String sessionId, boolean exists) {}

  /** Returns the session's id. */
  CompletableFuture<String> take(ImportSession request, Call call) {
    return core.work()
        .read(call, request.cwd(), () -> targetOf(request, call.device()))
        .thenCompose(target ->
            target.exists()
                ? core.catalogue()
                    .call(
                        HandoverOperations.TAKE_BACK,
                        () -> new SessionRef(target.sessionId()),
                        new Call(call.device(), null))
                    .thenApply(SessionDetail::sessionId)
                : call.withdrawable(
                    core.sessions()
                        .create(
                            new CreateSession(
                                request.agent(),
                                target.place().root(),
                                null,
                                null,
                                target.sessionId(),
                                null),
                            new Beginning.Imported(request.agentSessionId()),
                            call.device(),
                            () -> {},
                            target::place)));
  }

  /** The id follows from the conversation, so that two imports at once make one session. */
  private Target targetOf(ImportSession request, Device device) {
    PinnedFolder place = folders.pin(request.cwd(), false, device);
    String existing = sessionsIn(place).get(request.agentSessionId());
    if (existing != null) {
      return new Target(place, existing, true);
    }
    String id =
        Stream.iterate(place.root() + "\0" + request.agentSessionId(), Chain::hash)
            .skip(1)
            .map(hash -> hash.substring(0, Ids.next().length()))
            .filter(each ->
                core.store()
                    .session(each)
                    .filter(stored -> stored.summary().state() == SessionState.CLOSED)
                    .isEmpty())
            .findFirst()
            .orElseThrow();
    return new Target(place, id, false);
  }
}
