package dev.stayline.protocol.conversation;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads what a tool has printed. */
public final class Output {
  /** The line that stands for the middle of an output that is too long to keep. */
  public static final String GAP = "[… output left out …]";

  private static final Pattern FENCED = Pattern.compile("(?s)(`{3,})\\w*\\n(.*?)\\n?\\1\\s*");
  private static final Pattern STYLING = Pattern.compile("\u001b\\[[0-9;]*[mK]");
  private static final List<String> RAW_NAMES =
      List.of("aggregated_output", "formatted_output", "output", "stdout", "stderr");

  private Output() {}

  /** Returns the text of an item of a call's content. A fence around it all is no part of it. */
  public static String textOf(JsonNode item) {
    String text = item.has("content") ? Content.plainText(item.path("content")) : "";
    Matcher fenced = FENCED.matcher(text);
    return fenced.matches() ? fenced.group(2) : text;
  }

  static String inRawOutput(JsonNode output) {
    List<String> texts =
        RAW_NAMES.stream()
            .filter(name -> !Json.text(output, name, "").isEmpty())
            .map(name -> Json.text(output, name, ""))
            .toList();
    // The names before stdout each hold both streams.
    return texts.isEmpty()
        ? output.stringValue("")
        : texts.getFirst().equals(Json.text(output, "stdout"))
            ? String.join("\n", texts)
            : texts.getFirst();
  }

  /** Returns the lines as a terminal leaves them: without colours, and a progress bar only once. */
  public static Stream<String> lines(String output) {
    String plain = STYLING.matcher(output).replaceAll("");
    return plain.isEmpty()
        ? Stream.empty()
        : Arrays.stream(
                plain.substring(0, plain.length() - (plain.endsWith("\n") ? 1 : 0)).split("\n", -1))
            .map(String::stripTrailing)
            .map(line -> line.substring(line.lastIndexOf('\r') + 1));
  }

  /** Returns the start and the end of an output, in about so many characters. */
  public static String abridged(String output, int length) {
    String text = lines(output).collect(joining("\n"));
    if (text.length() <= length) {
      return text;
    }
    return text.substring(0, Excerpt.boundary(text, length / 2))
        + "\n"
        + GAP
        + "\n"
        + text.substring(Excerpt.boundary(text, text.length() - length / 2));
  }
}
