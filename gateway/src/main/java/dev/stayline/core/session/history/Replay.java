package dev.stayline.core.session.history;

import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.RawJson;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Gathers the history that an agent replays into whole turns. It keeps the latest of them. */
public final class Replay {
  /** How much of an earlier conversation one session takes in. */
  public static final long MAX_CHARS = 8 << 20;

  private static final int MAX_PROMPT_CHARS = 200_000;

  private final UnaryOperator<String> userWords;
  private final Conversation conversation = new Conversation(Conversation.Keep.only());
  private final Deque<EventData.TurnCopied> turns = new ArrayDeque<>();
  private final StringBuilder prompt = new StringBuilder();
  private ShortTurn reply = new ShortTurn();
  private long promptMessage;
  private long updates;
  private long chars;
  private boolean cut;

  Replay(UnaryOperator<String> userWords) {
    this.userWords = userWords;
  }

  void add(RawJson update) {
    if (conversation.update(++updates, update.tree()) instanceof Change.Said said
        && said.voice() == Update.Voice.USER) {
      if (said.message() != promptMessage) {
        endTurn();
        promptMessage = said.message();
      }
      if (prompt.length() < MAX_PROMPT_CHARS) {
        said.applyTo(prompt);
      }
    } else {
      reply.add(new Event(updates, "", EventTypes.AGENT_UPDATE, null, null, null, update));
    }
  }

  private void endTurn() {
    EventData.TurnCopied turn = reply.finish(true, userWords.apply(prompt.toString()).strip());
    chars += ShortTurn.sizeOf(turn);
    if (turn.prompt().isEmpty() && !turns.isEmpty()) {
      // The agent wrote that message itself, so its turn goes on.
      EventData.TurnCopied begun = turns.removeLast();
      turns.add(
          new EventData.TurnCopied(
              true,
              begun.prompt(),
              Stream.concat(begun.entries().stream(), turn.entries().stream()).toList(),
              turn.messageId()));
    } else if (!turn.prompt().isEmpty() || !turn.entries().isEmpty()) {
      turns.add(turn);
    }
    while (chars > MAX_CHARS && turns.size() > 1) {
      chars -= ShortTurn.sizeOf(turns.removeFirst());
      cut = true;
    }
    prompt.setLength(0);
    reply = new ShortTurn();
  }

  /** Call it once, when the replay is over. */
  List<EventData.TurnCopied> finish() {
    endTurn();
    return List.copyOf(turns);
  }

  boolean lostItsStart() {
    return cut;
  }

  /**
   * Returns how many of the replayed turns the journal has already. An agent's record has more
   * messages than the journal has prompts, and has them with what the gateway added.
   *
   * @param prompts the journal's latest, newest first
   */
  static int countKnown(
      List<EventData.TurnCopied> replayed, EventData.TurnCopied last, List<String> prompts) {
    int best = -1;
    int bestRun = 0;
    for (int at = 0; at < replayed.size(); at++) {
      if (last.messageId() != null
          && last.messageId().equals(replayed.get(at).messageId())
          && ShortTurn.lastWordsOf(last).endsWith(ShortTurn.lastWordsOf(replayed.get(at)))) {
        return at + 1;
      }
      int run = 0;
      while (run <= at
          && run < prompts.size()
          && mentions(replayed.get(at - run).prompt(), prompts.get(run))) {
        run++;
      }
      if (run > bestRun) {
        best = at;
        bestRun = run;
      }
    }
    // The last turn may have had further messages, as after a refusal.
    String lastWords = ShortTurn.lastWordsOf(last);
    for (int at = Math.max(0, best); at < replayed.size() && !lastWords.isEmpty(); at++) {
      String words = ShortTurn.lastWordsOf(replayed.get(at));
      if (!words.isEmpty() && lastWords.endsWith(words)) {
        return at + 1;
      }
    }
    return best + 1;
  }

  private static boolean mentions(String replayed, String prompt) {
    return replayed.contains(prompt.strip().lines().findFirst().orElse(""));
  }
}
