package dev.stayline.protocol.operation;

import dev.stayline.protocol.event.EventData;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/**
 * One thing that needs a person.
 *
 * @param text the question, the failure, or the end of the agent's reply
 * @param session absent from a {@code problem}, which is the gateway's own
 * @param request what to answer with {@code session.respond}, with its tool call as all updates
 *     have left it
 * @param output the end of what a failed check printed
 * @param changes what the task's turns changed
 * @param link where on the page a problem is dealt with
 */
public record InboxItem(
    String itemId,
    ItemKind kind,
    String at,
    String title,
    String text,
    @Nullable SessionSummary session,
    EventData.@Nullable RequestOpened request,
    @Nullable String output,
    @Nullable ChangeCounts changes,
    @Nullable String link) {
  /** What an item is about. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum ItemKind {
    REQUEST,
    LOGIN,
    FAILURE,
    BOUND,
    CHECK_FAILED,
    PROBLEM,
    FINISHED
  }

  /** The size of a diff. */
  public record ChangeCounts(int files, int added, int removed) {
    public static ChangeCounts of(List<GitOperations.FileDiff> files) {
      return new ChangeCounts(
          files.size(),
          files.stream().mapToInt(GitOperations.FileDiff::added).sum(),
          files.stream().mapToInt(GitOperations.FileDiff::removed).sum());
    }
  }

  public static InboxItem problem(String id, String at, String title, String text, String link) {
    return new InboxItem(id, ItemKind.PROBLEM, at, title, text, null, null, null, null, link);
  }
}
