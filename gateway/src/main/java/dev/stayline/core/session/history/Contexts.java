package dev.stayline.core.session.history;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.TurnEnded;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gets an agent to know the conversation up to some point, in the first way that is exact:
 *
 * <ol>
 *   <li>it resumes a session of its own that ends there;
 *   <li>it forks one there, and the fork's replay shows that it has;
 *   <li>it starts afresh, and its first prompt comes with a {@link Briefing}.
 * </ol>
 */
public final class Contexts {
  /** How the ids of copied turns start. */
  static final String COPY = "copy-";

  private static final int KEPT = 20;
  private static final int PROMPTS_TO_RECOGNISE = 20;

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;
  private final Store store;

  /** What the process is replaying. Not stored, so after a restart it must replay again. */
  private @Nullable Replay replay;

  public Contexts(String sessionId, SessionCheckpoint checkpoint, Ledger ledger, Store store) {
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.ledger = ledger;
    this.store = store;
  }

  /** Returns the turns before an event, all of which must have been stored. */
  public PastTurns pastBefore(long seq) {
    return new PastTurns(store, sessionId, checkpoint, seq);
  }

  /**
   * What an agent has of a conversation.
   *
   * @param point null if it has no session that could be forked there
   * @param endsThere whether that session has had no later turn
   */
  public record Source(
      boolean anyTurn, SessionCheckpoint.@Nullable ForkPoint point, boolean endsThere) {}

  /** Blocks. */
  public static Source sourceFor(String agent, PastTurns past) {
    PastTurns.Turn last = past.sentTurns().findFirst().orElse(null);
    if (last == null) {
      return new Source(false, null, false);
    }
    List<SessionCheckpoint.Context> contexts = allOf(past.checkpoint(), past);
    String id =
        contexts.reversed().stream()
            .filter(each -> each.agent().equals(agent))
            .filter(each -> each.firstTurnSeq() <= last.seq() && last.seq() <= each.lastTurnSeq())
            .map(SessionCheckpoint.Context::agentSessionId)
            .findFirst()
            .orElse(null);
    if (id == null) {
      return new Source(true, null, false);
    }
    boolean endsThere =
        contexts.stream()
            .noneMatch(each -> each.agentSessionId().equals(id) && each.lastTurnSeq() > last.seq());
    EventData.TurnCopied copy = past.condense(last);
    return new Source(
        true,
        endsThere || copy.messageId() != null
            ? new SessionCheckpoint.ForkPoint(
                id, last.seq(), copy.messageId(), endsThere ? ShortTurn.lastWordsOf(copy) : null)
            : null,
        endsThere);
  }

  /** A session of 0.1.0 has no list, and so its present context is taken to have had every turn. */
  private static List<SessionCheckpoint.Context> allOf(
      SessionCheckpoint checkpoint, PastTurns past) {
    String id = checkpoint.agentSessionId;
    if (!checkpoint.contexts.isEmpty() || !checkpoint.hasContext || id == null) {
      return checkpoint.contexts;
    }
    long last = past.untilNow().turns(0).findFirst().map(PastTurns.Turn::seq).orElse(0L);
    return List.of(new SessionCheckpoint.Context(checkpoint.origin.agent(), id, 0, last));
  }

  /**
   * Decides how the next process of an agent comes to know these turns. Call it before a change.
   */
  public Runnable plan(String agent, PastTurns past) {
    Source source = sourceFor(agent, past);
    List<SessionCheckpoint.Context> known = allOf(checkpoint, past);
    return () -> {
      checkpoint.contexts = new ArrayList<>(known);
      forget();
      if (source.point() != null && source.endsThere()) {
        checkpoint.agentSessionId = source.point().agentSessionId();
        checkpoint.hasContext = true;
        checkpoint.returnsToContext = true;
      } else {
        checkpoint.forkPoint = source.point();
        checkpoint.owesBriefing = source.anyTurn();
      }
    };
  }

  /** The old process may still be ending, so the id by which its lines are known stays. */
  private void forget() {
    checkpoint.hasContext = false;
    checkpoint.contextLoss = null;
    checkpoint.contextFailures = 0;
    checkpoint.contextCleared = false;
    checkpoint.formerSessionId = null;
    checkpoint.forkPoint = null;
    checkpoint.owesBriefing = false;
    checkpoint.returnsToContext = false;
    checkpoint.awaitingLogin.clear();
  }

  /** The agent has opened a new session. One that uses an id again has lost what that stood for. */
  public void opened(String agentSessionId) {
    checkpoint.owesBriefing |= checkpoint.hasContext;
    checkpoint.contexts.removeIf(each -> each.agentSessionId().equals(agentSessionId));
    checkpoint.agentSessionId = agentSessionId;
    checkpoint.hasContext = false;
    checkpoint.forkPoint = null;
    checkpoint.returnsToContext = false;
    checkpoint.handedBack = null;
    replay = null;
  }

  public void restored() {
    if (checkpoint.returnsToContext) {
      checkpoint.returnsToContext = false;
      announce("resume", null, "The agent goes on from its own record of the conversation.");
    }
  }

  /** Returns what goes ahead of a turn's prompt, and notes that the context has had that turn. */
  public List<String> deliver(OpenTurn turn) {
    List<String> ahead = new ArrayList<>();
    // Ahead of a slash command, anything would turn that into a message.
    if (!turn.command) {
      if (checkpoint.owesBriefing) {
        new Briefing(sessionId, pastBefore(turn.seq)).write().ifPresent(ahead::add);
        ahead.forEach(text ->
            announce("briefing", text, "The agent was briefed on the conversation so far."));
        turn.briefed = true;
        checkpoint.owesBriefing = false;
      }
      checkpoint.news.forEach(text -> ahead.add(text + "\n\n"));
      checkpoint.news.clear();
    }
    if (!checkpoint.owesBriefing) {
      note(checkpoint.contexts.isEmpty() && checkpoint.hasContext ? 0 : turn.seq, turn.seq);
    }
    return ahead;
  }

  /** An agent that has failed at once may not have kept the briefing. */
  public void turnEnded(OpenTurn turn, String stopReason) {
    if (turn.briefed && !stopReason.equals(TurnEnded.END_TURN) && !ledger.showsWorkIn(turn)) {
      checkpoint.owesBriefing = true;
      checkpoint.contexts.removeIf(each -> each.firstTurnSeq() == turn.seq);
    }
  }

  private void note(long firstTurnSeq, long lastTurnSeq) {
    String id = requireNonNull(checkpoint.agentSessionId);
    List<SessionCheckpoint.Context> all = checkpoint.contexts;
    boolean goesOn =
        !all.isEmpty()
            && all.getLast().agentSessionId().equals(id)
            && all.getLast().lastTurnSeq() > checkpoint.lastRewindSeq;
    all.add(
        new SessionCheckpoint.Context(
            checkpoint.origin.agent(),
            id,
            goesOn ? all.removeLast().firstTurnSeq() : firstTurnSeq,
            lastTurnSeq));
    if (all.size() > KEPT) {
      all.removeFirst();
    }
  }

  public boolean needsReplay() {
    return checkpoint.forkPoint != null || checkpoint.isBehindAgent();
  }

  public void replayBegins(Optional<KnownAgent> agent) {
    replay = new Replay(text -> agent.map(known -> known.userWordsIn(text)).orElse(text));
  }

  public void replayed(AgentLine.SessionUpdate update) {
    if (replay != null && update.sessionId().equals(checkpoint.agentSessionId)) {
      replay.add(update.update());
    }
  }

  /** What a replay has shown. */
  public enum Outcome {
    KNOWS,
    /** It is not the conversation that was asked for. */
    WRONG,
    /** Its start was read by an earlier gateway. */
    MISSED
  }

  public Outcome replayEnded() {
    Replay ended = replay;
    replay = null;
    if (ended == null) {
      return Outcome.MISSED;
    }
    List<EventData.TurnCopied> turns = ended.finish();
    SessionCheckpoint.ForkPoint point = checkpoint.forkPoint;
    if (point != null) {
      return !turns.isEmpty() && endsAt(point, turns.getLast()) ? forked(point) : Outcome.WRONG;
    }
    if (checkpoint.importing && turns.isEmpty()) {
      return Outcome.WRONG;
    }
    if (checkpoint.importing && ended.lostItsStart()) {
      ledger.notice("This conversation is long, and only its latest turns have been imported.");
    }
    catchUp(turns);
    return Outcome.KNOWS;
  }

  /** A fork may number its messages anew. Words alone will do only where no later turn exists. */
  private static boolean endsAt(SessionCheckpoint.ForkPoint point, EventData.TurnCopied last) {
    String words = ShortTurn.lastWordsOf(last);
    return (point.messageId() != null && point.messageId().equals(last.messageId()))
        || (point.lastWords() != null && !words.isEmpty() && point.lastWords().endsWith(words));
  }

  private Outcome forked(SessionCheckpoint.ForkPoint point) {
    checkpoint.forkPoint = null;
    checkpoint.owesBriefing = false;
    checkpoint.hasContext = true;
    note(0, point.turnSeq());
    announce("fork", null, "The agent goes on from its own copy of the conversation.");
    return Outcome.KNOWS;
  }

  private void catchUp(List<EventData.TurnCopied> replayed) {
    PastTurns past = PastTurns.of(store, sessionId);
    List<PastTurns.Turn> own =
        checkpoint.importing ? List.of() : past.sentTurns().limit(PROMPTS_TO_RECOGNISE).toList();
    List<String> prompts = own.stream().map(PastTurns.Turn::prompt).toList();
    int known = 0;
    // An agent's record may lack the last turns, such as slash commands that it answered itself.
    for (int last = 0; known == 0 && last < own.size(); last++) {
      known =
          Replay.countKnown(
              replayed, past.condense(own.get(last)), prompts.subList(last, own.size()));
    }
    if (checkpoint.title == null && !replayed.isEmpty()) {
      checkpoint.title = Titles.from(replayed.getFirst().prompt());
    }
    long first = checkpoint.contexts.isEmpty() ? 0 : ledger.lastSeq();
    replayed.subList(known, replayed.size()).forEach(turn -> note(first, addCopy(turn)));
    checkpoint.prompted = true;
    checkpoint.importing = false;
    checkpoint.handedBack = null;
  }

  public long addCopy(EventData.TurnCopied turn) {
    String id = COPY + (ledger.lastSeq() + 1);
    long seq = ledger.add(turn, null, id);
    ledger.addSubmission(Marks.START.of(id), seq);
    return seq;
  }

  private void announce(String way, @Nullable String briefing, String message) {
    ledger.add(new EventData.ContextGiven(way, briefing, message));
  }
}
