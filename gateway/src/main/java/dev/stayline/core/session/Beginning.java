package dev.stayline.core.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.Agents;
import dev.stayline.core.session.history.Briefing;
import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.history.PastTurns;
import dev.stayline.core.session.history.Replay;
import dev.stayline.core.session.history.RewindPoint;
import dev.stayline.core.session.history.ShortTurn;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A conversation that a new session goes on from. */
public sealed interface Beginning {
  /** One that the agent keeps itself. */
  record Imported(String agentSessionId) implements Beginning {}

  /** Another session's, up to some turn. It needs nothing of that session once it has been read. */
  final class Fork implements Beginning {
    private static final int MAX_TURNS = 2000;

    private final String sourceId;
    private final PastTurns past;
    private final SessionCheckpoint source;
    private final String agent;
    private final Contexts.Source context;
    private final Deque<EventData.TurnCopied> turns = new ArrayDeque<>();
    private final EventData.@Nullable TurnFiles files;
    private final boolean whole;
    private long chars;
    private List<String> missingFiles = List.of();

    /** With no turn named, it has all that have ended. Blocks. */
    public Fork(
        Store store, String sourceId, @Nullable String submissionId, @Nullable String otherAgent) {
      this.sourceId = sourceId;
      PastTurns all = PastTurns.of(store, sourceId);
      source = all.checkpoint();
      if (source.raw != null) {
        throw ErrorCode.NOT_OWNED.because("This is a raw process, which has no turns to fork");
      }
      String next =
          submissionId != null || source.turn == null ? submissionId : source.turn.submissionId;
      past = next == null ? all : all.before(RewindPoint.startOf(all, next).seq());
      files = next == null ? null : filesAt(all, past.end());
      agent = requireNonNullElse(otherAgent, source.origin.agent());
      context = Contexts.sourceFor(agent, past);
      whole =
          past.sentTurns()
              .allMatch(turn -> {
                turns.addFirst(past.condense(turn));
                chars += ShortTurn.sizeOf(turns.getFirst());
                return chars < Replay.MAX_CHARS && turns.size() < MAX_TURNS;
              });
    }

    /** A turn of 0.1.0 recorded the folder only if it changed something, and never its commit. */
    private static EventData.@Nullable TurnFiles filesAt(PastTurns all, long start) {
      String id = requireNonNull(all.event(start).submissionId());
      return all.marked(Marks.FILES.of(id))
          .or(() ->
              all.before(start)
                  .allMarks(0)
                  .filter(Marks.FILES::has)
                  .findFirst()
                  .map(mark -> all.event(mark.seq())))
          .map(event -> (EventData.TurnFiles) event.payload())
          .or(() ->
              RewindPoint.before(all, id, true, false).steps().reversed().stream()
                  .findFirst()
                  .map(step -> new EventData.TurnFiles(step.before(), null)))
          .orElse(null);
    }

    public String agent() {
      return agent;
    }

    public @Nullable String title() {
      return source.title == null ? null : Excerpt.of(source.title, 190) + " (fork)";
    }

    /** Returns the folder as it was at that turn, or null for how it is now. */
    public EventData.@Nullable TurnFiles files() {
      return files;
    }

    /** Names the files that its worktree does not have as they were. */
    public void leftOut(List<String> paths) {
      missingFiles = paths;
    }

    /** An allow rule or a grant was given to one session, and is not handed on. */
    void adopt(SessionCheckpoint fork, Agents agents) {
      List<JsonNode> servers = new ArrayList<>(source.origin.mcpServers());
      agents.profile(source.agent()).map(Profile::mcpServers).ifPresent(servers::removeAll);
      servers.addAll(fork.origin.mcpServers());
      fork.origin =
          new SessionCheckpoint.Origin(agent, fork.origin.cwd(), servers, fork.origin.createdAt());
      fork.rules =
          Stream.concat(source.rules.stream().filter(Rule::restricts), fork.rules.stream())
              .distinct()
              .toList();
      fork.forkedFrom = sourceId;
      fork.filesRewoundAlone = source.filesRewoundAlone;
      if (source.filesRewoundAlone) {
        fork.news.add(Briefing.FILES_MAY_DIFFER);
      }
      if (agent.equals(source.origin.agent())) {
        fork.chosen.putAll(source.chosen);
        fork.acpVersion = source.acpVersion;
      }
    }

    void copyInto(Session fork, String by) {
      if (!whole) {
        fork.ledger().notice("That conversation is long, and only its latest turns are copied.");
      }
      turns.forEach(fork.parts().contexts::addCopy);
      SessionCheckpoint.ForkPoint point = context.point();
      fork.checkpoint().owesBriefing = context.anyTurn();
      fork.checkpoint().forkPoint =
          point == null
              ? null
              : new SessionCheckpoint.ForkPoint(
                  point.agentSessionId(),
                  fork.ledger().lastSeq(),
                  point.messageId(),
                  point.lastWords());
      String name = source.title == null ? sourceId : "“" + source.title + "”";
      fork.ledger()
          .add(new EventData.SessionForked(sourceId, "Forked from %s.".formatted(name)), by);
      if (!missingFiles.isEmpty()) {
        fork.ledger()
            .notice(
                "This worktree has %s as committed, since what it was at that turn is not recorded."
                    .formatted(
                        missingFiles.contains(".") ? "its files" : FileNames.of(missingFiles)));
      }
    }
  }
}
