package dev.stayline.feature.workspace;

import java.util.List;
import tools.jackson.databind.JsonNode;

/** Reads the answers of the diff operations, for assertions. */
final class DiffAnswers {
  private DiffAnswers() {}

  static List<String> changes(JsonNode diff) {
    return diff.path("files")
        .valueStream()
        .map(file ->
            file.path("change").stringValue()
                + " "
                + (file.has("oldPath") ? file.path("oldPath").stringValue() + ">" : "")
                + file.path("path").stringValue())
        .toList();
  }

  /** Returns the lines that the patches add and remove, each with its sign. */
  static List<String> lines(JsonNode diff) {
    return diff.findValuesAsString("patch").stream()
        .flatMap(String::lines)
        .filter(line -> line.matches("[-+].*") && !line.matches("(---|\\+\\+\\+) .*"))
        .toList();
  }

  static List<String> omitted(JsonNode diff) {
    return diff.path("omitted").findValuesAsString("path");
  }
}
