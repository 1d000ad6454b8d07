package dev.stayline.cli.display;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.conversation.Choices;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Shows in full what an agent asks, and what may be answered. */
record Requests(Screen screen) {
  private static final String MORE_ACCESS = " — with more access: ";

  void show(RequestOpened request, ToolCall call) {
    JsonNode params = request.params();
    List<String> choices = Choices.of(request);
    if (request.kind() == RequestOpened.Kind.PERMISSION) {
      screen.line(Style.ASK, "? " + Printable.line(request.title()));
      permission(request, call);
      if (request.needsAnswer() && !choices.isEmpty()) {
        screen.line(Style.FAINT, "    Choices: " + Printable.line(String.join(" / ", choices)));
      }
    } else {
      screen.line(
          Style.ASK,
          "? " + Json.text(params, "message", request.title()).strip().replace("\n", "\n  "));
      exactly(Style.PLAIN, Json.text(params, "url", ""));
      choices.forEach(field -> screen.line(Style.PLAIN, "    " + Printable.line(field)));
    }
  }

  /** Shows the command, the diff or, failing those, the exact input. */
  private void permission(RequestOpened request, ToolCall call) {
    JsonNode subject = request.params().path("subject");
    JsonNode input = call.input();
    String command = Json.text(subject.has("command") ? subject : input, "command");
    List<String> diff = Diffs.linesOf(call);
    String exactInput =
        command == null && diff.isEmpty() && (!input.isEmpty() || input.isString())
            ? input.toString()
            : "";
    exactly(Style.PLAIN, Json.text(request.params(), "description", ""));
    exactly(Style.PLAIN, command == null ? "" : "$ " + command);
    Stream.concat(call.field("content").valueStream(), call.streamed().stream())
        .filter(item -> item.has("content"))
        .forEach(item -> exactly(Style.FAINT, Content.plainText(item.path("content"))));
    diff.forEach(line -> exactly(Diffs.styleOf(line), line.isEmpty() ? " " : line));
    exactly(Style.PLAIN, exactInput);

    // The gateway has judged on every update of the call, and may know more than the last one says.
    String about = requireNonNullElse(request.about(), "");
    int access = about.contains(MORE_ACCESS) ? about.lastIndexOf(MORE_ACCESS) : about.length();
    String named = about.substring(0, access);
    String shown = request.title() + exactInput + String.join("\n", diff);
    if (command == null && !Arrays.stream(named.split(", ", -1)).allMatch(shown::contains)) {
      exactly(Style.PLAIN, named);
    }
    exactly(Style.ASK, about.substring(access).replace(MORE_ACCESS, "With more access: "));
  }

  /** Every line, and colours as symbols: in a command, what looks like one can hold a ";". */
  private void exactly(Style style, String text) {
    text.lines().forEach(line -> screen.line(style, "    " + line.replace('\u001b', '␛')));
  }
}
