package dev.stayline.cli.display;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Grant;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.conversation.Change;
import dev.stayline.protocol.conversation.Choices;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.conversation.Endings;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.conversation.Subagent;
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
import dev.stayline.protocol.event.EventData.RequestRefused;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionNotice;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnCancelling;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.Milestone;
import dev.stayline.protocol.event.Rewound;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DigestOperations.TranscriptEntry;
import dev.stayline.protocol.operation.TaskCheck;
import dev.stayline.protocol.text.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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

  private static final int SUBAGENTS = 64;
  private static final int REFUSED_CHARS = 1000;

  private final Column screen;
  private final Detail detail;
  private final UnaryOperator<String> names;
  private final Conversation conversation;
  private final AgentWork agent;
  private final SequencedMap<String, AgentWork> subagents = new LinkedHashMap<>(16, 0.75f, true);
  private String sessionId = "SESSION";
  private List<Rewound> rewound = List.of();
  private OutputDetail pace;
  private boolean repliesAreApart;

  /** {@code names} gives a device's name for its id. */
  public Transcript(Screen screen, Detail detail, UnaryOperator<String> names) {
    this(screen, detail, names, OutputDetail.HISTORY);
  }

  public Transcript(Screen screen, Detail detail, UnaryOperator<String> names, OutputDetail pace) {
    this.names = names;
    this.screen = new Column(screen);
    this.detail = detail;
    this.pace = pace;
    int outputSize = pace == OutputDetail.FULL ? 4 << 20 : 256 << 10;
    conversation =
        new Conversation(new Conversation.Keep(256, outputSize, ToolCalls.FIELDS::contains));
    agent = new AgentWork(this.screen, () -> this.pace);
  }

  /** Names the session in the commands that it suggests. */
  public Transcript of(String id) {
    sessionId = id;
    return this;
  }

  /** Says that the history is over, and further events come as they happen. */
  public void goLive() {
    flush();
    pace = pace == OutputDetail.FULL ? pace : OutputDetail.LIVE;
  }

  /**
   * Says that the reader of the notes may not see the agent's words, so a note cannot point at
   * them.
   */
  public void repliesAreApart() {
    repliesAreApart = true;
  }

  /** Shows all that is being held back, such as the last lines of a command that still runs. */
  public void flush() {
    agent.flush();
    subagents.values().forEach(AgentWork::flush);
  }

  public void show(Event event) {
    Change change = conversation.add(event);
    if (Rewound.anyHolds(rewound, event.seq())) {
      return;
    }
    switch (change) {
      case Change.Delegated(Subagent child) -> workOf(child);
      case Change.OfSubagent(_, Change.Delegated(Subagent child)) -> workOf(child);
      case Change.OfSubagent(_, Change.Other(String kind, _)) when !kind.equals("notice") -> {}
      case Change.OfSubagent(String id, Change own) -> workOf(conversation.subagent(id)).show(own);
      case Change.Asked(RequestOpened request, ToolCall call) -> {
        new Requests(screen).show(request, call);
        agent.show(change);
      }
      case Change.Happened(EventData data) -> happened(event, data);
      default -> agent.show(change);
    }
  }

  private AgentWork workOf(Subagent child) {
    AgentWork work =
        subagents.computeIfAbsent(
            child.sessionId(), _ -> new AgentWork(screen.beside(), () -> pace));
    work.belongsTo(child);
    if (subagents.size() > SUBAGENTS) {
      subagents.pollFirstEntry().getValue().flush();
    }
    return work;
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
      case EventData.TurnSteered steered ->
          screen.line(
              Style.USER, "\n> (now) " + Content.plainText(steered.content()).strip() + by(event));
      case EventData.TurnCopied turn -> copied(turn);
      case EventData.ContextGiven given
          when given.briefing() != null && pace == OutputDetail.FULL ->
          note(given.message() + "\n" + given.briefing().strip());
      case EventData.HandedBack back -> note(back.message() + " " + back.command());
      case Milestone milestone -> note(milestone.message() + by(event));
      case TurnEnded end -> ended(end);
      case TurnChanges changes when changes.error() != null ->
          note("This turn's changes to files are not recorded: " + changes.error().message());
      case TurnChanges changes -> {
        changes.files().stream().limit(10).forEach(file -> note(GitWords.describe(file)));
        if (changes.files().size() > 10) {
          note("and more, which `stayline diff --last` shows");
        }
        Stream.ofNullable(changes.omitted())
            .flatMap(List::stream)
            .limit(10)
            .forEach(omission -> note(GitWords.describe(omission)));
      }
      case EventData.ScriptStarted(String name, String command) ->
          note("%s: %s".formatted(Endings.titleOfScript(name), command));
      case EventData.ScriptOutput(String text) ->
          Output.lines(text.stripTrailing()).forEach(line -> note("    " + line));
      case EventData.ScriptEnded end when end.succeeded() ->
          note(
              end.name().equals(TaskCheck.SCRIPT)
                  ? "The check has passed"
                  : "The %s is done".formatted(end.name()));
      case EventData.ScriptEnded(String name, Integer status) ->
          screen.line(
              Style.BAD,
              status == null
                  ? "The %s was stopped".formatted(name)
                  : "The %s failed with status %d".formatted(name, status));
      case EventData.GitAction(String message) -> note(message + by(event));
      case EventData.SessionArchived(boolean archived) ->
          note((archived ? "Archived" : "Brought back") + by(event));
      case TurnCancelling _ -> note("Cancelling" + by(event) + "…");
      case PromptQueued(List<JsonNode> content) ->
          note("Queued: " + Excerpt.of(Content.plainText(content), 80) + by(event));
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
      case SessionNotice(String message, Grant grant) -> {
        screen.line(Style.ASK, "! " + message);
        if (grant != null) {
          note(
              "To allow it: stayline sandbox grant %s %s --session %s"
                  .formatted(grant.access(), Printable.shellWord(grant.path()), sessionId));
        }
      }
      case RequestRefused(String method, JsonNode params) -> {
        note(
            "Refused the agent's request %s, which Stayline does not serve"
                .formatted(Printable.line(method)));
        if (params != null) {
          String content = params.toString();
          note(
              "    "
                  + (pace == OutputDetail.FULL
                      ? content
                      : Output.abridged(content, REFUSED_CHARS).replace('\n', ' ')));
        }
      }
      case ContextLost(String message) -> screen.line(Style.ASK, "! " + message);
      case EventsLost(long _, String message) -> screen.line(Style.ASK, "! " + message);
      case SessionRenamed(String title) -> note("Renamed to " + Printable.line(title) + by(event));
      case StateChanged(SessionState state) when state == SessionState.CLOSED ->
          note("The session is closed" + by(event));
      case AgentExited exit
          when detail == Detail.EVERYTHING
              || (exit.error() != null && event.submissionId() == null) ->
          note(
              // Within a turn, the end of the turn gives the reason.
              exit.error() != null && event.submissionId() == null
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

  private void copied(EventData.TurnCopied turn) {
    screen.line(
        Style.USER, "\n> " + (turn.imported() ? "(imported) " : "") + turn.prompt().strip());
    for (TranscriptEntry entry : turn.entries()) {
      switch (entry.kind()) {
        case AGENT -> screen.line(Style.PLAIN, entry.text().strip());
        case USER -> screen.line(Style.USER, "\n> " + entry.text().strip());
        default -> note("· " + entry.text());
      }
      Output.lines(Objects.toString(entry.output(), "")).forEach(line -> note("    " + line));
    }
  }

  /** Leaves out the turns that have been rewound. A line stands for them. */
  public Transcript without(@Nullable List<Rewound> spans) {
    rewound = requireNonNullElse(spans, List.of());
    return this;
  }

  /** Shows a request that is older than the events which were shown. */
  public void request(RequestOpened request) {
    new Requests(screen).show(request, conversation.askedAbout(0, request.params()));
  }

  private static String answerIn(RequestResolved resolved) {
    String said = Choices.saidIn(resolved);
    return (resolved.option() != null
            ? Printable.line(resolved.option().name())
            : resolved.result() == null
                ? resolved.outcome()
                : Json.text(resolved.result(), "action", "cancelled"))
        + (said.isEmpty() ? "" : ": " + said.strip().replace("\n", "\n    "));
  }

  private void ended(TurnEnded end) {
    flush();
    boolean saidAlready = Endings.restates(agent.takeLastWords(), end) && !repliesAreApart;
    if (Endings.isFailure(end.stopReason())) {
      screen.line(
          Style.BAD,
          saidAlready
              ? "The turn failed with that error."
              : "The turn failed: " + Endings.reason(end.stopReason(), end.error()));
    } else if (!end.stopReason().equals(TurnEnded.END_TURN)) {
      screen.line(
          Style.BAD,
          "The turn ended (%s)%s"
              .formatted(
                  end.stopReason(), end.error() == null ? "" : ": " + end.error().message()));
    }
    conversation
        .background()
        .forEach(work -> note("Goes on in the background: " + Printable.line(work)));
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
