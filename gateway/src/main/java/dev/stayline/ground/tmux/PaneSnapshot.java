package dev.stayline.ground.tmux;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/**
 * A pane at one moment.
 *
 * @param drawing brings any terminal of that size to the same screens, cursor and modes
 */
public record PaneSnapshot(int columns, int rows, String drawing) {
  /** Those flags of tmux that are private modes of a terminal, by their numbers there. */
  private static final Map<String, Integer> MODES =
      new TreeMap<>(
          Map.of(
              "keypad_cursor_flag",
              1,
              "wrap_flag",
              7,
              "cursor_flag",
              25,
              "mouse_standard_flag",
              1000,
              "mouse_button_flag",
              1002,
              "mouse_all_flag",
              1003,
              "mouse_sgr_flag",
              1006));

  private static final List<String> FIELDS =
      Stream.concat(
              MODES.keySet().stream(),
              Stream.of(
                  "pane_width",
                  "pane_height",
                  "history_size",
                  "cursor_x",
                  "cursor_y",
                  "alternate_on",
                  "alternate_saved_x",
                  "alternate_saved_y",
                  "scroll_region_upper",
                  "scroll_region_lower",
                  "insert_flag",
                  "keypad_flag"))
          .toList();

  /** Leaves the modes that a program may have set, and does not move the cursor. */
  public static final String PLAIN_MODES =
      "\0337\033[r\0338\033[?1;1000;1002;1003;1004;1006;2004l\033[?7;25h\033[4l\033>\033[0m\033(B\017";

  public static final String ALTERNATE_SCREEN = "\033[?1049h";
  public static final String MAIN_SCREEN = "\033[?1049l";

  static List<String> commands(String paneId, boolean scrollback) {
    String capture = "capture-pane -p -e -J -t " + paneId;
    return List.of(
        "display-message -p -t %s '%s'"
            .formatted(
                paneId, FIELDS.stream().map(field -> "#{" + field + "}").collect(joining(" "))),
        capture + (scrollback ? " -S - -E -1" : " -E 0"),
        capture + " -a -q",
        capture);
  }

  static PaneSnapshot of(List<List<String>> printed, boolean scrollback) {
    String[] values = printed.getFirst().getFirst().split(" ", -1);
    ToIntFunction<String> field =
        name -> Integer.parseUnsignedInt("0" + values[FIELDS.indexOf(name)]);
    // Tmux shifts out for the characters that draw lines.
    StringBuilder out = new StringBuilder(MAIN_SCREEN + PLAIN_MODES + "\033)0\033[H\033[2J");
    if (scrollback && field.applyAsInt("history_size") > 0) {
      out.append(drawn(printed.get(1))).append("\r\n");
    }
    if (field.applyAsInt("alternate_on") == 1) {
      out.append(drawn(printed.get(2)))
          .append(cursorAt(field, "alternate_saved_"))
          .append(ALTERNATE_SCREEN + "\033[H");
    }
    out.append(drawn(printed.get(3)));
    out.append(
        "\033["
            + (field.applyAsInt("scroll_region_upper") + 1)
            + ";"
            + (field.applyAsInt("scroll_region_lower") + 1)
            + "r");
    // Switching one of the mouse's modes off would end them all.
    MODES.forEach((flag, mode) ->
        out.append(
            field.applyAsInt(flag) == 1
                ? "\033[?" + mode + "h"
                : mode < 1000 ? "\033[?" + mode + "l" : ""));
    out.append(field.applyAsInt("insert_flag") == 1 ? "\033[4h" : "")
        .append(field.applyAsInt("keypad_flag") == 1 ? "\033=" : "")
        .append(cursorAt(field, "cursor_"));
    return new PaneSnapshot(
        field.applyAsInt("pane_width"), field.applyAsInt("pane_height"), out.toString());
  }

  private static String cursorAt(ToIntFunction<String> field, String prefix) {
    return "\033["
        + (Math.max(0, field.applyAsInt(prefix + "y")) + 1)
        + ";"
        + (Math.max(0, field.applyAsInt(prefix + "x")) + 1)
        + "H";
  }

  private static String drawn(List<String> rawLines) {
    return new OutputFilter().pass(String.join("\r\n", rawLines).getBytes(ISO_8859_1))
        + "\033[0m\017";
  }

  static String decoded(String raw) {
    return new String(raw.getBytes(ISO_8859_1), UTF_8);
  }
}
