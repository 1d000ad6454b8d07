package dev.stayline.core.session;

import static java.util.stream.Collectors.joining;

import dev.stayline.core.session.history.Briefing;
import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.history.RewindPoint;
import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Marks;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.Rewound;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes a session back. One commit has the event, the agent's new context and the files that are
 * due to change, so a crash leaves all of it or none. {@code Changes} then changes those files.
 */
record Rewinding(
    SessionCheckpoint checkpoint, Ledger ledger, Lifecycle lifecycle, Contexts contexts) {

  private static final int NAMED_FILES = 30;
  private static final int MAX_NEWS = 5;

  /** Returns the rewind's event. {@code plan} is null if the files stay as they are. */
  long rewind(RewindPoint point, Reverts.@Nullable Plan plan, String by) {
    if (!point.state().equals(RewindPoint.stateOf(checkpoint))) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was rewound, since the session has just gone on. Look again");
    }
    Runnable planContext =
        point.conversation()
            ? contexts.plan(checkpoint.origin.agent(), contexts.pastBefore(point.from()))
            : () -> {};
    long seq =
        ledger.add(
            new EventData.SessionRewound(
                point.from(),
                point.conversation(),
                plan == null ? null : plan.before(),
                plan == null ? null : plan.after(),
                describe(point, plan)),
            by);
    ledger.addSubmission(Marks.REWIND.of(seq), seq);
    checkpoint.lastRewindSeq = seq;
    if (plan != null && !plan.paths().isEmpty()) {
      checkpoint.dueFiles = new SessionCheckpoint.DueFiles(plan.before(), plan.after());
    }
    if (point.conversation()) {
      checkpoint.rewinds.add(new Rewound(point.from(), seq));
      checkpoint.planSeq = checkpoint.planSeq < point.from() ? checkpoint.planSeq : 0;
      checkpoint.lastTurn = null;
      checkpoint.interrupted = false;
      checkpoint.unread = false;
      checkpoint.news.clear();
      if (checkpoint.filesRewoundAlone) {
        checkpoint.news.add(Briefing.FILES_MAY_DIFFER);
      }
      if (checkpoint.process != null) {
        checkpoint.process.abandonedSessionId = checkpoint.agentSessionId;
      }
      lifecycle.stop(AgentProcess.Stop.RESTART, by);
    } else if (plan != null && !plan.paths().isEmpty()) {
      checkpoint.filesRewoundAlone = true;
      tellOfFiles(plan.paths());
    }
    planContext.run();
    ledger.sign();
    return seq;
  }

  private void tellOfFiles(List<String> paths) {
    if (checkpoint.news.size() == MAX_NEWS) {
      checkpoint.news.removeFirst();
    }
    checkpoint.news.add(
        "[The user has taken back changes to %s%s. Read these files again before you rely on them.]"
            .formatted(
                paths.stream().limit(NAMED_FILES).map(OneLine::of).collect(joining(", ")),
                paths.size() > NAMED_FILES ? " and more" : ""));
  }

  private static String describe(RewindPoint point, Reverts.@Nullable Plan plan) {
    String files =
        plan == null
            ? "The files stay as they are."
            : count(plan.paths().size(), "file") + " changed.";
    String turns = count(point.turns(), "turn");
    if (point.undoes()) {
      return "The rewind was undone%s. %s"
          .formatted(
              point.turns() == 0
                  ? ""
                  : ", with the %s%s after it"
                      .formatted(point.conversation() ? "" : "changes of the ", turns),
              files);
    }
    return point.conversation()
        ? "Rewound %s. %s".formatted(turns, files)
        : "Took back the changes of %s, and kept the conversation. %s".formatted(turns, files);
  }

  private static String count(int count, String noun) {
    return "%,d %s%s".formatted(count, noun, count == 1 ? "" : "s");
  }
}
