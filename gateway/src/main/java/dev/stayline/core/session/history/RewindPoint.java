package dev.stayline.core.session.history;

import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Where a session is to go back to, and what lies between there and now.
 *
 * @param from the first event that is taken back
 * @param turns how many turns of the conversation that is
 * @param steps what has changed the files since, newest first
 * @param unrecorded whether a turn's changes are missing from those
 * @param prompt that of the turn that begins there, or none if a rewind is being undone
 * @param state tells whether anything has happened since this was read
 */
public record RewindPoint(
    long from,
    int turns,
    boolean files,
    boolean conversation,
    List<Reverts.Step> steps,
    boolean unrecorded,
    @Nullable List<JsonNode> prompt,
    String state) {

  /** Blocks. */
  public static RewindPoint before(
      PastTurns past, String submissionId, boolean files, boolean conversation) {
    Event start = startOf(past, submissionId);
    List<JsonNode> prompt =
        start.payload() instanceof EventData.TurnCopied copied
            ? List.of(Content.text(copied.prompt()))
            : ((TurnStarted) start.payload()).content();
    return at(past, start.seq(), files, conversation, prompt);
  }

  public static Event startOf(PastTurns past, String submissionId) {
    return past.startOf(submissionId)
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "This session has no turn '%s'; `stayline turns` lists them",
                Excerpt.of(submissionId, 128)));
  }

  /** Blocks. */
  public static RewindPoint beforeLastRewind(PastTurns past) {
    long seq = past.checkpoint().lastRewindSeq;
    if (seq == 0) {
      throw ErrorCode.NOT_FOUND.because("This session has no rewind to undo");
    }
    EventData.SessionRewound last = (EventData.SessionRewound) past.event(seq).payload();
    return at(past, seq, last.before() != null, last.conversation(), null);
  }

  private static RewindPoint at(
      PastTurns past,
      long from,
      boolean files,
      boolean conversation,
      @Nullable List<JsonNode> prompt) {
    List<Reverts.Step> steps = new ArrayList<>();
    boolean unrecorded = from < past.checkpoint().recordedFromSeq;
    // What a rewind has taken back already needs no second step, and nor does that rewind.
    long takenBackFrom = Long.MAX_VALUE;
    for (Store.Mark mark : files ? past.allMarks(from).toList() : List.<Store.Mark>of()) {
      if (!Marks.CHANGES.has(mark) && !Marks.REWIND.has(mark)) {
        continue;
      }
      // A turn's changes may be recorded after the next turn has begun.
      long seq =
          Marks.CHANGES.has(mark)
              ? past.startOf(Marks.subjectOf(mark)).map(Event::seq).orElse(mark.seq())
              : mark.seq();
      switch (seq < from || seq >= takenBackFrom ? null : past.event(mark.seq()).payload()) {
        case TurnChanges changes when changes.before() != null && changes.after() != null -> {
          steps.add(new Reverts.Step(changes.before(), changes.after()));
          unrecorded |= changes.omitted() != null;
        }
        case TurnChanges _ -> unrecorded = true;
        case EventData.SessionRewound done when done.before() != null && done.after() != null -> {
          if (done.from() >= from) {
            takenBackFrom = done.from();
          } else {
            steps.add(new Reverts.Step(done.before(), done.after()));
          }
        }
        case null, default -> {}
      }
    }
    List<String> ids = past.turns(from).map(PastTurns.Turn::submissionId).toList();
    int turns = ids.size();
    unrecorded |= ids.stream().anyMatch(id -> id.startsWith(Contexts.COPY));
    return new RewindPoint(
        from, turns, files, conversation, steps, unrecorded, prompt, stateOf(past.checkpoint()));
  }

  public static String stateOf(SessionCheckpoint checkpoint) {
    return checkpoint.lastTurnId + " " + checkpoint.lastRewindSeq;
  }

  public boolean undoes() {
    return prompt == null;
  }
}
