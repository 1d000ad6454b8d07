package dev.stayline.cli.display;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.ToolCall;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.ProcessInput;
import dev.stayline.protocol.event.EventData.ProcessOutput;
import dev.stayline.protocol.event.EventData.ProcessReply;
import dev.stayline.protocol.event.EventData.ProcessStderr;
import dev.stayline.protocol.event.EventData.PromptEdited;
import dev.stayline.protocol.event.EventData.PromptQueued;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnCancelling;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Turns a session's events into what a person reads. One thread uses it at a time. */
public final class Transcript {
  /** How much to show. */
  public enum Detail {
    /** One turn, whose prompt the reader wrote. */
    REPLY,
    CONVERSATION,
    /** Also what the agent printed outside the protocol, and its starts and exits. */
    EVERYTHING
  }

  private final Screen screen;
  private final Detail detail;
  private final UnaryOperator<String> names;
  private final Conversation conversation =
      new Conversation(new Conversation.Keep(256, 256 << 10, ToolCalls.FIELDS::contains));
  private final ToolCalls tools;
  private List<String> planSteps = List.of();
  private String planStepUnderWay = "";
  private long lastMessage;

  /** {@code names} gives a device's name for its id. */
  public Transcript(Screen screen, Detail detail, UnaryOperator<String> names) {
    this.names = names;
    this.screen = screen;
    this.detail = detail;
    this.tools = new ToolCalls(screen, conversation);
  }

  public void show(Event event) {
    switch (conversation.add(event)) {
      case Change.Said said when said.voice() != Update.Voice.USER -> message(said);
      case Change.Called called -> tools.changed(called.call());
      case Change.Asked(RequestOpened request, ToolCall call) -> request(request, call);
      case Change.Planned(List<JsonNode> entries) -> plan(entries);
      case Change.Other(String kind, JsonNode fields) when kind.equals("notice") ->
          note(
              Printable.line(Json.text(fields, "title", ""))
                  + " "
                  + Json.text(fields, "description", ""));
      case Change.Happened(EventData data) -> happened(event, data);
      default -> {}
    }
  }

  private void happened(Event event, EventData data) {
    switch (data) {
      case TurnStarted(List<JsonNode> content) -> {
        if (detail != Detail.REPLY && !content.isEmpty()) {
          screen.line(
              Style.USER,
              "\n> "
                  + (Content.isSpoken(content) ? "(spoken) " : "")
                  + Content.plainText(content).strip()
                  + by(event));
        }
      }
      case TurnEnded end -> ended(end);
      case TurnChanges changes when changes.error() != null ->
          note("This turn's changes to files are not recorded: " + changes.error().message());
      case TurnChanges changes -> {
        changes.files().stream().limit(10).forEach(file -> note(summary(file)));
        if (changes.files().size() > 10) {
          note("and more, which `stayline diff --last` shows");
        }
        Stream.ofNullable(changes.omitted())
            .flatMap(List::stream)
            .limit(10)
            .forEach(omission -> note(summary(omission)));
      }
      case TurnCancelling _ -> note("Cancelling" + by(event) + "…");
      case PromptQueued(List<JsonNode> content) ->
          note("Queued: " + Content.excerpt(Content.plainText(content), 80) + by(event));
      case PromptEdited _ -> note("A queued prompt was edited" + by(event));
      case PromptRemoved(String reason) ->
          note("A queued prompt was dropped (" + reason + ")" + by(event));
      case RequestResolved resolved ->
          note(
              "  → "
                  + answerIn(resolved)
                  + (resolved.rule() == null
                      ? by(event)
                      : "  (by " + Printable.line(resolved.rule().toString()) + ")"));
      case PolicyChanged(List<Rule> rules) ->
          note("The session's rules are now: " + Printable.line(Rule.describe(rules)) + by(event));
      case ContextLost(String message) -> screen.line(Style.ASK, "! " + message);
      case EventsLost(long _, String message) -> screen.line(Style.ASK, "! " + message);
      case SessionRenamed(String title) -> note("Renamed to " + Printable.line(title) + by(event));
      case StateChanged(SessionState state) when state == SessionState.CLOSED ->
          note("The session is closed" + by(event));
      case AgentExited exit
          when detail == Detail.EVERYTHING
              || (exit.error() != null && event.submissionId() == null) ->
          note(
              exit.error() != null
                  ? exit.error().message()
                  : "The agent ended (" + exit.reason() + ")");
      case ProcessInput input -> screen.line(Style.USER, "> " + input.line());
      case ProcessOutput output -> screen.line(Style.PLAIN, "< " + output.line());
      case ProcessReply reply -> screen.line(Style.PLAIN, "< " + reply.line());
      case ProcessStderr stderr -> screen.stream(Style.FAINT, stderr.text());
      case AgentDiagnostic(String text) when detail == Detail.EVERYTHING -> note("agent: " + text);
      case AgentReady ready when detail == Detail.EVERYTHING ->
          note(
              "The agent is ready (ACP v%d%s)"
                  .formatted(
                      ready.protocolVersion(), ready.restored() ? ", context restored" : ""));
      default -> {}
    }
  }

  public static String summary(FileDiff file) {
    return "%-9s %s%s  %s"
        .formatted(
            file.change(),
            file.oldPath() == null ? "" : Printable.name(file.oldPath()) + " → ",
            Printable.name(file.path()),
            file.binary() ? "(binary)" : "+" + file.added() + " -" + file.removed());
  }

  public static String summary(Omission omission) {
    return "Not shown: "
        + (omission.path().equals(".") ? "" : Printable.name(omission.path()) + ": ")
        + Printable.line(omission.reason());
  }

  /** Shows a request that is older than the events which were shown. */
  public void request(RequestOpened request) {
    request(request, conversation.askedAbout(0, request.params()));
  }

  private void request(RequestOpened request, ToolCall call) {
    screen.line(Style.ASK, "? " + Printable.line(request.title()));
    if (request.kind() == RequestOpened.Kind.PERMISSION) {
      tools.subjectOf(request.params(), call);
    } else if (request.params().has("url")) {
      screen.line(Style.PLAIN, "    " + Printable.line(Json.text(request.params(), "url", "")));
    }
  }

  private static String answerIn(RequestResolved resolved) {
    if (resolved.option() != null) {
      return Printable.line(resolved.option().name());
    }
    return resolved.result() == null
        ? resolved.outcome()
        : Json.text(resolved.result(), "action", "cancelled");
  }

  private void ended(TurnEnded end) {
    screen.endLine();
    tools.turnEnded();
    if (end.error() != null) {
      screen.line(
          Style.BAD, "The turn ended (%s): %s".formatted(end.stopReason(), end.error().message()));
    } else if (!end.stopReason().equals(TurnEnded.END_TURN)) {
      screen.line(Style.BAD, "The turn ended (" + end.stopReason() + ")");
    }
  }

  private void message(Change.Said said) {
    if (said.message() != lastMessage || (said.whole() && said.repeated() == 0)) {
      screen.endLine();
    }
    lastMessage = said.message();
    screen.stream(said.voice() == Update.Voice.AGENT ? Style.REPLY : Style.FAINT, said.news());
  }

  /** Shows a plan whole when its steps change, and otherwise only the step now under way. */
  private void plan(List<JsonNode> entries) {
    List<String> steps =
        entries.stream().map(entry -> Printable.line(Json.text(entry, "content", ""))).toList();
    List<String> states = entries.stream().map(entry -> Json.text(entry, "status", "")).toList();
    int current = states.indexOf("in_progress");
    String underWay = current < 0 ? "" : steps.get(current);
    if (!steps.isEmpty() && !steps.equals(planSteps)) {
      note("Plan:");
      for (int i = 0; i < steps.size(); i++) {
        note(
            "  [%s] %s"
                .formatted(
                    states.get(i).equals("completed") ? "x" : i == current ? ">" : " ",
                    steps.get(i)));
      }
    } else if (current >= 0 && !underWay.equals(planStepUnderWay)) {
      note("Plan, step %d of %d: %s".formatted(current + 1, steps.size(), underWay));
    }
    planSteps = steps;
    planStepUnderWay = underWay;
  }

  private void note(String text) {
    screen.line(Style.FAINT, text);
  }

  private String by(Event event) {
    String by = event.by();
    return by == null || by.equals("local") ? "" : "  (by " + author(by, names.apply(by)) + ")";
  }

  /** The id is shown too, since a device chooses its own name. */
  public static String author(String deviceId, String name) {
    return name.equals(deviceId) ? name : Printable.line(name) + " [" + deviceId + "]";
  }
}
