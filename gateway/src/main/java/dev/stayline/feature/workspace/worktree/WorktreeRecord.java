package dev.stayline.feature.workspace.worktree;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.ground.git.branch.Branches;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the gateway knows of a worktree. It is kept beside the worktrees, where no agent can change
 * it, and outlasts its session. A stored format.
 */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
final class WorktreeRecord {
  /** How far the worktree is. One that is {@code MAKING} when a gateway starts is taken away. */
  enum Stage {
    MAKING,
    IN_USE,
    /** Likewise, but its session is archived and may want it again. */
    REMOVING,
    REMOVED
  }

  /** A merge that has begun to move {@code base}, which is checked out in {@code folder}. */
  record Move(
      String branch,
      String head,
      String base,
      String from,
      String to,
      String folder,
      long beganMillis,
      String by) {}

  /** Where a person has pushed the branch, and so which forge may be asked about it. */
  record PushedTo(String branch, String repository, String upstream) {}

  final String sessionId;

  /** The top of the checkout that it was made from. */
  final String source;

  /** The repository's own folder. */
  final String common;

  Stage stage = Stage.MAKING;

  /** As the user gave it. With none, it is whichever branch the source is on. */
  @Nullable String base;

  /** The branch, and the commit at which the gateway made it. One that it did not make stays. */
  String branch = "";

  @Nullable String madeAt;
  boolean awaitsName;
  @Nullable Integer port;
  List<String> warnings = List.of();
  @Nullable Move move;

  /** The commit of the branch that was last merged, and the one of the base that this made. */
  @Nullable String mergedHead;

  @Nullable String mergedAs;

  @Nullable PushedTo pushedTo;

  @JsonCreator
  WorktreeRecord(
      @JsonProperty("sessionId") String sessionId,
      @JsonProperty("source") String source,
      @JsonProperty("common") String common) {
    this.sessionId = sessionId;
    this.source = source;
    this.common = common;
  }

  /** Returns the commit that was last merged, unless the user has taken that merge back. Blocks. */
  Optional<String> mergedInto(String baseTip, Branches branches)
      throws IOException, InterruptedException {
    return mergedAs != null && branches.contains(baseTip, mergedAs)
        ? Optional.ofNullable(mergedHead)
        : Optional.empty();
  }

  Map<String, String> variables() {
    return port == null
        ? Map.of()
        : Map.of(
            "PORT", port.toString(), "STAYLINE_PORT", port.toString(), "STAYLINE_SOURCE", source);
  }
}
