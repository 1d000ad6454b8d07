package dev.stayline.core.session.state;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.InboxItem;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A prompt with the turns that the gateway adds to see it through. A stored format. */
@JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.ANY)
public final class Task {
  private static final int MAX_FILES = GitOperations.Diff.MAX_FILES;

  /** The prompt's author, or whoever last had it go on. */
  public @Nullable String by;

  public final @Nullable Allowance allowance;

  /** The event that has the prompt. */
  public long promptSeq;

  /** Whether any of its turns has reached an agent. */
  public boolean delivered;

  /** Passing errors and waits for a usage limit, in a row. */
  public int retries;

  public int limitWaits;

  /** How often a failed check has gone back to the agent. */
  public int fixes;

  /** The agents that may do it, each with the wall time at which its usage limit ends. */
  public Map<String, Long> agents = new LinkedHashMap<>();

  /**
   * A hash of the path of each file that its turns changed, and the lines that they added and
   * removed.
   */
  Set<String> files = new LinkedHashSet<>();

  int added;
  int removed;

  @JsonCreator
  public Task(
      @JsonProperty("by") @Nullable String by,
      @JsonProperty("allowance") @Nullable Allowance allowance) {
    this.by = by;
    this.allowance = allowance;
  }

  /** A person has it go on, which gives it all its tries again. */
  public void takeUp(String person) {
    by = person;
    retries = 0;
    limitWaits = 0;
    fixes = 0;
    agents.clear();
  }

  public void changed(List<GitOperations.FileDiff> more) {
    InboxItem.ChangeCounts counts = InboxItem.ChangeCounts.of(more);
    more.stream()
        .limit(Math.max(0, MAX_FILES - files.size()))
        .map(file -> Integer.toHexString(file.path().hashCode()))
        .forEach(files::add);
    added += counts.added();
    removed += counts.removed();
  }

  public InboxItem.@Nullable ChangeCounts changes() {
    return files.isEmpty() ? null : new InboxItem.ChangeCounts(files.size(), added, removed);
  }
}
