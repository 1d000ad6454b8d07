package dev.stayline.ground.store.postgres;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.store.StoreChange;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionSummary;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a commit tells the other hosts, as lines of text. It is a stored format, though no note is
 * kept for long.
 *
 * <pre>
 * appended FIRST LAST SESSION
 * changed SESSION
 * deleted SESSION
 * common
 * </pre>
 */
final class ChangeNotes {
  private static final int REMEMBERED = 20_000;

  private record ListedState(
      String agent,
      SessionState state,
      boolean unread,
      int queued,
      @Nullable String title,
      SessionSummary.Progress progress) {}

  /** So that a session that only streams is not announced as changed. Used by the writer alone. */
  private final Map<String, ListedState> told = new HashMap<>();

  String of(List<Write> writes) {
    if (told.size() > REMEMBERED) {
      forget();
    }
    return writes.stream().flatMap(this::linesOf).collect(joining("\n"));
  }

  /** The last notes may not have been stored. */
  void forget() {
    told.clear();
  }

  private Stream<String> linesOf(Write write) {
    return switch (write) {
      case Write.Advance advance -> linesOf(advance.row().summary(), advance.events());
      case Write.Delete(String id) -> forgetAndNote(id, "deleted ");
      case Write.TakeOver(String id) -> forgetAndNote(id, "changed ");

      case Write.Together(List<Write> parts) -> parts.stream().flatMap(this::linesOf);
      default -> write.isCachedByHosts() ? Stream.of("common") : Stream.of();
    };
  }

  private Stream<String> forgetAndNote(String sessionId, String word) {
    told.remove(sessionId);
    return Stream.of(word + sessionId);
  }

  private Stream<String> linesOf(SessionSummary session, @Nullable EventBatch events) {
    String id = session.sessionId();
    ListedState look =
        new ListedState(
            session.agent(),
            session.state(),
            session.unread(),
            session.queued(),
            session.title(),
            session.progress());
    return Stream.concat(
        Stream.ofNullable(events)
            .map(batch -> "appended " + batch.firstSeq() + " " + batch.lastSeq() + " " + id),
        look.equals(told.put(id, look)) ? Stream.of() : Stream.of("changed " + id));
  }

  static Stream<StoreChange> read(String notes) {
    return notes
        .lines()
        .map(line -> line.split(" "))
        .map(words ->
            switch (words[0]) {
              case "appended" ->
                  new StoreChange.Appended(
                      words[3], Long.parseLong(words[1]), Long.parseLong(words[2]));
              case "changed" -> new StoreChange.SessionChanged(words[1]);
              case "deleted" -> new StoreChange.Deleted(words[1]);
              default -> new StoreChange.CachedStateChanged();
            });
  }
}
