package dev.stayline.core.session.state;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The turn under way. It begins before the agent has the prompt, which may need waking. A stored
 * format.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class OpenTurn {
  public final String submissionId;
  public final long seq;

  /** Whether the prompt is in the agent's input. From then on it is never sent again. */
  public boolean delivered;

  /** In v2: whether the agent has taken the prompt, and whether it has said that it runs. */
  public boolean accepted;

  public boolean running;
  public boolean cancelling;

  /** Its author, and the last event before the agent had it. */
  public @Nullable String by;

  public long deliveredSeq;

  /** Whether the agent has called a tool, which may have left a command running. */
  public boolean usedTools;

  /** Whether a model's reply has broken off, and the agent has not asked for another since. */
  public boolean replyCut;

  /** Who has sent a prompt that is not to wait for its end. */
  public @Nullable String interruptedBy;

  /** Whether its prompt came with a briefing. */
  public boolean briefed;

  /** Whether it is a slash command. */
  public boolean command;

  /** Since when its agent has said nothing, once that has been long. */
  public @Nullable String silentSince;

  /** The reasons for refusals that the agent has not been told, and the event of the last. */
  public List<String> untold = new ArrayList<>();

  public long refusedSeq;

  /** Whether a person gave one of those reasons, and so the agent has been stopped to hear it. */
  public boolean stoppedToTell;

  /** How often the agent has been sent on after a rule's refusal. */
  public int resumptions;

  /** Whether the folder has been surveyed for this turn, and as which tree unless that failed. */
  public boolean awaitsSurvey;

  public boolean surveyed;
  public @Nullable String before;

  /** When the agent was given it, by the wall clock. */
  public @Nullable Long deliveredMillis;

  /** The title of its latest tool call. */
  public @Nullable String activity;

  /** Which bound it is being cancelled for. */
  public @Nullable String bound;

  /** For a turn that the agent began by itself, and so had no survey: when that was. */
  public @Nullable Long beganMillis;

  @JsonCreator
  public OpenTurn(
      @JsonProperty("submissionId") String submissionId, @JsonProperty("seq") long seq) {
    this.submissionId = submissionId;
    this.seq = seq;
  }
}
