package dev.stayline.core.session.history;

import static java.util.stream.Collectors.joining;

import dev.stayline.core.session.state.Marks;
import dev.stayline.protocol.conversation.Choices;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.operation.DigestOperations.EntryKind;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.OneLine;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Writes what a fresh agent is told of the conversation so far. Blocks. */
public final class Briefing {
  /** For a context that may have lost the news of which files. */
  public static final String FILES_MAY_DIFFER =
      "[The user has taken back some of the earlier changes to files. Read a file again before you rely on it.]";

  private static final int LATEST_TURNS = 8;
  private static final int LATEST_CHARS = 18_000;
  private static final int TURN_CHARS = 8000;
  private static final int EARLIER_CHARS = 8000;
  private static final int PROMPT_CHARS = 800;
  private static final int LIST_CHARS = 1800;
  private static final int MAX_MARKS = 500;

  private final String sessionId;
  private final PastTurns past;

  Briefing(String sessionId, PastTurns past) {
    this.sessionId = sessionId;
    this.past = past;
  }

  /** Returns up to about 32,000 characters, or nothing if no agent has had a turn. */
  Optional<String> write() {
    Deque<String> latest = new ArrayDeque<>();
    Deque<String> earlier = new ArrayDeque<>();
    int[] chars = new int[2];
    String[] plan = {""};
    boolean whole =
        past.sentTurns()
            .allMatch(turn -> {
              if (latest.size() < LATEST_TURNS && chars[0] < LATEST_CHARS - PROMPT_CHARS) {
                EventData.TurnCopied copy = past.condense(turn);
                plan[0] = plan[0].isEmpty() ? planIn(copy) : plan[0];
                latest.addFirst(
                    Output.abridged(describe(copy), Math.min(TURN_CHARS, LATEST_CHARS - chars[0])));
                chars[0] += latest.getFirst().length();
              } else {
                earlier.addFirst(quoted(Output.abridged(turn.prompt(), PROMPT_CHARS)));
                chars[1] += earlier.getFirst().length() + 20;
              }
              return chars[1] < EARLIER_CHARS;
            });
    if (latest.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        "<stayline-briefing>\nYou are taking up a conversation that you have no record of. This is what has happened in it. It is over, so do none of it again, and answer only the message that follows the briefing. To read %s, run `stayline call session.transcript '{\"sessionId\":\"%s\"}'`.\n"
                .formatted(whole ? "more of it" : "its start, which is left out here", sessionId)
            + section("What the user asked earlier", String.join("\n\n", earlier))
            + section("What the user has decided", listOf(Marks.DECISION, this::decisionIn))
            + section(
                "The plan", Output.abridged(plan[0].isEmpty() ? lastPlan() : plan[0], LIST_CHARS))
            + section("Files that were changed", listOf(Marks.CHANGES, Briefing::filesIn))
            + section("Note", past.checkpoint().filesRewoundAlone ? FILES_MAY_DIFFER : "")
            + section("The latest turns", String.join("\n\n", latest))
            + "</stayline-briefing>\n\n");
  }

  private static String section(String heading, String text) {
    return text.isEmpty()
        ? ""
        : "\n## %s\n%s\n".formatted(heading, text.replace("</stayline-briefing>", ""));
  }

  /** So that nothing in it can pass for the briefing's own words. */
  private static String quoted(String text) {
    return text.strip().lines().map("> "::concat).collect(joining("\n"));
  }

  private static String describe(EventData.TurnCopied turn) {
    StringBuilder text = new StringBuilder("The user:\n" + quoted(turn.prompt()));
    for (TranscriptEntry entry : turn.entries()) {
      String line = OneLine.of(entry.text());
      text.append(
          switch (entry.kind()) {
            case USER -> "\nThe user:\n" + quoted(entry.text());
            case AGENT -> entry.subagent() != null ? "" : "\nThe agent:\n" + quoted(entry.text());
            case TOOL, SUBAGENT -> entry.subagent() != null ? "" : "\n- " + line;
            case QUESTION -> "\n- Asked the user: " + Excerpt.of(line, 300);
            case ANSWER -> "\n- The answer: " + line;
            case END -> "\n- The turn ended early: " + line;
            case PLAN, NOTICE -> "";
          });
    }
    return text.toString();
  }

  private static String planIn(EventData.TurnCopied turn) {
    return turn.entries().reversed().stream()
        .filter(entry -> entry.kind() == EntryKind.PLAN && entry.subagent() == null)
        .findFirst()
        .map(entry -> quoted(entry.text()))
        .orElse("");
  }

  /** A rewind forgets the plan of the turns that it takes out. */
  private String lastPlan() {
    long seq = past.checkpoint().planSeq;
    if (seq == 0 || seq >= past.end()) {
      return "";
    }
    ShortTurn plan = new ShortTurn();
    plan.add(past.event(seq));
    return planIn(plan.finish(false, ""));
  }

  private String listOf(Marks kind, Function<Event, Stream<String>> items) {
    int[] chars = {0};
    return past
        .marks(0)
        .limit(MAX_MARKS)
        .filter(kind::has)
        .flatMap(mark -> items.apply(past.event(mark.seq())))
        .distinct()
        .map(item -> "- " + Excerpt.of(item, 400))
        .takeWhile(item -> (chars[0] += item.length()) < LIST_CHARS)
        .toList()
        .reversed()
        .stream()
        .collect(joining("\n"));
  }

  private Stream<String> decisionIn(Event event) {
    RequestResolved answer = (RequestResolved) event.payload();
    // A request's id is the number of its event.
    RequestOpened question =
        (RequestOpened) past.event(Long.parseLong(answer.requestId().substring(1))).payload();
    return Stream.of(
        "%s: %s %s"
            .formatted(
                Excerpt.of(question.subject(), 150), answer.verdict(), Choices.saidIn(answer)));
  }

  private static Stream<String> filesIn(Event event) {
    return ((TurnChanges) event.payload()).files().stream().map(FileDiff::path);
  }
}
