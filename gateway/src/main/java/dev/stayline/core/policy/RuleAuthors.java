package dev.stayline.core.policy;

import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Rule;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds who added each rule of a list, from the audit trail. A list is always replaced whole, so a
 * rule's author is the device that set the first of the unbroken run of lists that have had it.
 */
public final class RuleAuthors {
  private static final int PAGE = 20;

  private RuleAuthors() {}

  /**
   * Returns the rules that these devices added. Blocks.
   *
   * @param sessionId null for the gateway's own list
   * @param initial the rules that the list began with, which no device added
   */
  public static List<Rule> addedBy(
      Set<String> deviceIds,
      List<Rule> rules,
      List<Rule> initial,
      @Nullable String sessionId,
      Store store) {
    Map<Rule, String> authors = new HashMap<>();
    Set<Rule> unbroken = new HashSet<>(rules);
    Iterator<AuditRecord> changes = newestFirst(store, sessionId).iterator();
    while (!unbroken.isEmpty() && changes.hasNext()) {
      AuditRecord change = changes.next();
      unbroken.removeIf(rule -> !Rule.isInDescription(rule, change.detail()));
      unbroken.forEach(rule -> authors.put(rule, change.by()));
    }
    initial.stream().filter(unbroken::contains).forEach(authors::remove);
    return rules.stream()
        .filter(rule -> deviceIds.contains(authors.getOrDefault(rule, "")))
        .toList();
  }

  /**
   * Stops at a deletion, before which the changes are those of another session with the same id.
   */
  private static Stream<AuditRecord> newestFirst(Store store, @Nullable String sessionId) {
    return Stream.iterate(
            store.ruleChanges(sessionId, Long.MAX_VALUE, PAGE),
            page -> !page.isEmpty(),
            page ->
                page.size() < PAGE
                    ? List.of()
                    : store.ruleChanges(sessionId, page.getLast().id(), PAGE))
        .flatMap(List::stream)
        .map(AuditRecord.Numbered::record)
        .takeWhile(record -> record.action().equals(Policy.CHANGED));
  }
}
