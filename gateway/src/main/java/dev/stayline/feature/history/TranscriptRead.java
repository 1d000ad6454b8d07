package dev.stayline.feature.history;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.LostEvents;
import dev.stayline.protocol.conversation.TranscriptBuilder;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.Rewound;
import dev.stayline.protocol.operation.DigestOperations.ReadTranscript;
import dev.stayline.protocol.operation.DigestOperations.TranscriptPage;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.List;
import java.util.Optional;

/** Reads one page of a transcript: backwards to find its first turn, and then forwards. */
final class TranscriptRead implements LongRead.Step<TranscriptPage> {
  private static final int DEFAULT_PAGE_CHARS = 16_000;
  private static final int MAX_PAGE_CHARS = 4_000_000;

  private final Core core;
  private final ReadTranscript request;
  private final TranscriptBuilder transcript;

  /** Negative until the first step. */
  private long lastSeq = -1;

  private List<Rewound> rewound = List.of();
  private int turnsToGoBack;

  /** The page goes on after this event. While turns are counted, this is the next to look at. */
  private long cursor;

  private long eventsRead;
  private boolean full;

  TranscriptRead(Core core, ReadTranscript request) {
    this.core = core;
    this.request = request;
    transcript =
        new TranscriptBuilder(
            Math.clamp(
                requireNonNullElse(request.maxChars(), DEFAULT_PAGE_CHARS), 1, MAX_PAGE_CHARS));
    turnsToGoBack = requireNonNullElse(request.lastTurns(), 0);
  }

  @Override
  public Optional<TranscriptPage> take() {
    if (lastSeq < 0) {
      SessionDetail session = SessionDetails.read(core.store(), request.sessionId());
      lastSeq = session.lastSeq();
      rewound = requireNonNullElse(session.rewound(), List.of());
      LostEvents.requireNotLost(
          core.store(), request.sessionId(), requireNonNullElse(request.after(), 0L), lastSeq);
      cursor =
          turnsToGoBack > 0 ? lastSeq : Math.min(requireNonNullElse(request.after(), 0L), lastSeq);
    }
    if (turnsToGoBack > 0 && cursor > 0) {
      goBack();
      return Optional.empty();
    }
    turnsToGoBack = 0;
    long end = Math.min(lastSeq, cursor + TurnReports.MAX_EVENTS - eventsRead);
    if (cursor < end && !full) {
      goForward(end);
      return Optional.empty();
    }
    return Optional.of(new TranscriptPage(transcript.entries(), cursor, cursor < lastSeq));
  }

  private void goBack() {
    List<Event> page = core.history().newestFirst(request.sessionId(), cursor);
    cursor = 0; // Unless there are events before it.
    for (Event event : page) {
      cursor = event.seq() - 1;
      if ((TurnReports.startsTurn(event) || event.type().equals("turn.copied"))
          && !Rewound.anyHolds(rewound, event.seq())
          && --turnsToGoBack == 0) {
        return;
      }
    }
  }

  private void goForward(long end) {
    for (Event event : core.history().catchUp(request.sessionId(), cursor + 1, end).events()) {
      full = !Rewound.anyHolds(rewound, event.seq()) && !transcript.add(event);
      if (full) {
        return;
      }
      cursor = event.seq();
      eventsRead++;
    }
  }
}
