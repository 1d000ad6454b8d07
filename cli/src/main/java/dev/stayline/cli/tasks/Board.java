package dev.stayline.cli.tasks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Diffs;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Style;
import dev.stayline.cli.display.Times;
import dev.stayline.cli.session.SessionTable;
import dev.stayline.feature.inbox.InboxOperations.InboxPage;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jline.utils.AttributedString;
import org.jspecify.annotations.Nullable;

/** What {@code top} shows: the inbox, then the other sessions, and the chosen one in full. */
final class Board {
  /** A key that was meant for what has just gone must not act on what took its place. */
  private static final long SETTLE_NANOS = TimeUnit.MILLISECONDS.toNanos(400);

  /** An item of the inbox, or a session that has none. */
  record Entry(String id, @Nullable InboxItem item, @Nullable SessionSummary session) {}

  private final boolean colour;
  private List<Entry> entries = List.of();
  private String heading = "";
  private String chosenId = "";
  private int index;
  private long chosenAtNanos;

  /** Shown in place of the chosen entry's own details. */
  private @Nullable List<String> page;

  private int scrolled;
  private boolean seenToEnd;

  String note = "";

  Board(boolean colour) {
    this.colour = colour;
  }

  void update(InboxPage inbox, List<SessionSummary> sessions) {
    Set<String> listed =
        inbox.items().stream()
            .flatMap(item -> Stream.ofNullable(item.session()))
            .map(SessionSummary::sessionId)
            .collect(toSet());
    entries =
        Stream.concat(
                inbox.items().stream().map(item -> new Entry(item.itemId(), item, item.session())),
                sessions.stream()
                    .filter(session ->
                        !listed.contains(session.sessionId())
                            && session.state() != SessionState.CLOSED)
                    .map(session -> new Entry(session.sessionId(), null, session)))
            .toList();
    heading =
        (inbox.items().isEmpty() ? "Nothing needs you" : inbox.items().size() + " for you")
            + " · "
            + Items.rest(inbox);
    int kept = entries.stream().map(Entry::id).toList().indexOf(chosenId);
    if (kept >= 0) {
      index = kept;
    } else {
      // To the next item, while there is one.
      index = inbox.items().isEmpty() ? index : Math.min(index, inbox.items().size() - 1);
      move(0);
      chosenAtNanos = System.nanoTime();
    }
  }

  void move(int by) {
    index = Math.clamp(index + by, 0, Math.max(0, entries.size() - 1));
    chosenId = chosen().map(Entry::id).orElse("");
    show(null);
    seenToEnd = false;
  }

  Optional<Entry> chosen() {
    return entries.isEmpty() ? Optional.empty() : Optional.of(entries.get(index));
  }

  boolean isSettled() {
    return System.nanoTime() - chosenAtNanos > SETTLE_NANOS;
  }

  boolean wasSeenToEnd() {
    return seenToEnd;
  }

  void show(@Nullable List<String> lines) {
    page = lines;
    scrolled = 0;
  }

  void scroll(int lines) {
    scrolled = Math.max(0, scrolled + lines);
  }

  List<AttributedString> draw(int width, int height) {
    List<AttributedString> screen = new ArrayList<>();
    screen.add(styled(Style.USER, heading));
    int listed = Math.min(entries.size(), Math.max(1, (height - 4) / (page == null ? 2 : 5)));
    int first = Math.clamp(index - listed / 2, 0, entries.size() - listed);
    IntStream.range(first, first + listed)
        .forEach(i -> screen.add(row(entries.get(i), i == index, width)));
    screen.add(styled(Style.FAINT, "-".repeat(width)));
    List<AttributedString> details =
        (page != null
                ? page
                : chosen()
                    .map(Board::details)
                    .orElse(List.of("No sessions yet. Try `stayline run -d PROMPT`.")))
            .stream()
                .flatMap(line ->
                    styled(
                        page == null ? Style.PLAIN : Diffs.styleOf(line),
                        line.replace("\t", "    ") + " ")
                        .columnSplitLength(width)
                        .stream())
                .toList();
    int room = Math.max(1, height - screen.size() - 2);
    scrolled = Math.min(scrolled, Math.max(0, details.size() - room));
    int left = Math.max(0, details.size() - scrolled - room);
    seenToEnd |= left == 0 && page == null;
    screen.addAll(details.subList(scrolled, details.size() - left));
    while (screen.size() < height - 2) {
      screen.add(AttributedString.EMPTY);
    }
    screen.add(
        styled(
            Style.ASK,
            !note.isEmpty() || left == 0
                ? Printable.line(note)
                : "%d more lines: space scrolls, b goes back".formatted(left)));
    screen.add(styled(Style.FAINT, chosen().map(Board::keys).orElse("") + "↑↓ · q quit"));
    return screen.stream().map(line -> line.columnSubSequence(0, width)).toList();
  }

  private AttributedString row(Entry entry, boolean chosen, int width) {
    InboxItem item = entry.item();
    SessionSummary session = entry.session();
    String state =
        item != null
            ? Items.label(item)
            : Conditions.of(requireNonNull(session).state(), session.progress());
    String title =
        item != null
            ? item.title()
            : requireNonNullElse(requireNonNull(session).title(), "New session");
    int room = Math.max(10, width / 2 - 12);
    String about =
        session == null
            ? ""
            : session.agent()
                + " · "
                + Conditions.activity(session).orElse(SessionTable.folderOf(session));
    return AttributedString.join(
        AttributedString.EMPTY,
        styled(Style.USER, chosen ? "> " : "  "),
        styled(item == null ? Style.FAINT : Items.style(item), "%-14s".formatted(state)),
        styled(
            chosen ? Style.USER : Style.PLAIN,
            Printable.line(("%-" + room + "s  ").formatted(Excerpt.of(title, room - 1)))),
        styled(Style.FAINT, Printable.line(about)));
  }

  private static List<String> details(Entry entry) {
    Stream<String> place =
        Optional.ofNullable(entry.session()).stream()
            .map(session ->
                Printable.line(
                    "%s · %s · %s"
                        .formatted(
                            Items.where(session),
                            session.sessionId(),
                            Times.ago(session.updatedAt()))));
    return Stream.concat(
            place,
            entry.item() != null
                ? Items.details(entry.item()).stream()
                : Conditions.activity(requireNonNull(entry.session()))
                    .map(Printable::line)
                    .stream())
        .toList();
  }

  private static String keys(Entry entry) {
    if (entry.item() == null) {
      return "⏎ attach · v diff · c cancel · "
          + (requireNonNull(entry.session()).pause() == null ? "" : "r go on now · ");
    }
    return switch (entry.item().kind()) {
      case REQUEST ->
          requireNonNull(entry.item().request()).kind() == RequestOpened.Kind.ELICITATION
              ? "y answer · n decline · m say why not · ⏎ attach · "
              : "y allow · a as a rule · n deny · m say why not · ⏎ attach · ";
      case LOGIN -> "l log in · d done · ⏎ attach · ";
      case FAILURE, BOUND, CHECK_FAILED -> "r go on · m reply · v diff · d done · ⏎ attach · ";
      case PROBLEM -> "d done · ";
      case FINISHED -> "d done · v diff · m reply · ⏎ attach · ";
    };
  }

  private AttributedString styled(Style style, String printable) {
    return AttributedString.fromAnsi(style.paint(printable, colour));
  }
}
