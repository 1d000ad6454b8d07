package dev.stayline.cli.chat;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.display.Conditions;
import dev.stayline.cli.display.Screen;
import dev.stayline.cli.display.Style;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.handover.HandoverOperations;
import dev.stayline.feature.handover.HandoverOperations.HandOff;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ConfigureSession;
import dev.stayline.protocol.operation.SessionOperations.RenameSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.EditQueued;
import dev.stayline.protocol.operation.TurnOperations.RemoveQueued;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.StringNode;

/** The chat's own commands. Any other line that starts with a slash is the agent's to handle. */
final class SlashCommands {
  private static final String HELP =
      """
      Enter sends, or queues while the agent works. Alt-Enter adds a line.
      A request takes a number, y or n. After n, any words go to the agent.
      Ctrl-C cancels the turn. Ctrl-D or /detach leaves, and the session goes on.
      /status             the session's id, folder, usage and cost
      /retry              send the prompt of a failed turn again
      /now TEXT           send it in the middle of the turn
      /handoff AGENT      let another agent take over
      /queue              show the queue; /edit N TEXT and /drop N change it
      /set [NAME VALUE]   show or change settings; /mode VALUE and /model VALUE for short
      /rename TITLE
      /close              end the session for good\
      """;

  private final StaylineClient client;
  private final String sessionId;
  private final Screen screen;

  SlashCommands(StaylineClient client, String sessionId, Screen screen) {
    this.client = client;
    this.sessionId = sessionId;
    this.screen = screen;
  }

  /** Starts the command on a line, or returns nothing if it is not one of these. */
  Optional<CompletableFuture<?>> run(String line) {
    String[] words = line.strip().split("\\s+", 2);
    String rest = words.length > 1 ? words[1] : "";
    String[] arguments = (rest + " ").split("\\s+", 2);
    return Optional.ofNullable(
        switch (words[0]) {
          case "/help" -> session().thenAccept(this::help);
          case "/status" -> session().thenAccept(this::status);
          case "/retry" ->
              session()
                  .thenCompose(session -> Retry.promptFor(client, session))
                  .thenCompose(prompt -> client.insist(TurnOperations.PROMPT, prompt));
          case "/now" ->
              completedFuture(rest)
                  .thenCompose(text ->
                      client.insist(
                          TurnOperations.PROMPT,
                          new SendPrompt(sessionId, text, null, Ids.next(), true)));
          case "/handoff" ->
              client.insist(HandoverOperations.HAND_OFF, new HandOff(sessionId, rest));
          case "/queue" -> session().thenAccept(this::queue);
          case "/edit" ->
              queued(arguments[0])
                  .thenCompose(id ->
                      client.call(
                          TurnOperations.EDIT_QUEUED,
                          new EditQueued(sessionId, id, arguments[1].strip(), null, null)));
          case "/drop" ->
              queued(rest)
                  .thenCompose(id ->
                      client.call(TurnOperations.REMOVE_QUEUED, new RemoveQueued(sessionId, id)));
          case "/set" -> set(arguments[0], arguments[1].strip());
          case "/mode", "/model" -> set(words[0].substring(1), rest);
          case "/rename" ->
              client.call(SessionOperations.RENAME, new RenameSession(sessionId, rest));
          case "/close" -> client.insist(SessionOperations.CLOSE, new SessionRef(sessionId));
          default -> null;
        });
  }

  private CompletableFuture<SessionDetail> session() {
    return client.insist(SessionOperations.GET, new SessionRef(sessionId));
  }

  private void help(SessionDetail session) {
    say(HELP);
    if (session.commands() != null && !session.commands().isEmpty()) {
      say(
          "The agent's own: "
              + session
                  .commands()
                  .valueStream()
                  .map(command -> "/" + Json.text(command, "name", ""))
                  .collect(joining(" ")));
    }
  }

  private void status(SessionDetail session) {
    say(
        "Session %s: %s in %s, %s"
            .formatted(sessionId, session.agent(), session.cwd(), Conditions.of(session)));
    Conditions.failure(session.state(), session.lastTurn())
        .ifPresent(reason -> say("The last turn failed: " + reason));
    Conditions.silence(session.silentSince()).ifPresent(this::say);
    Optional.ofNullable(session.rulesGap()).ifPresent(this::say);
    SessionDetail.Usage usage = session.usage();
    if (usage != null) {
      JsonNode cost = usage.cost();
      say(
          "%,d of %,d tokens of context".formatted(usage.used(), usage.size())
              + (cost == null
                  ? ""
                  : ", %.4f %s so far"
                      .formatted(
                          cost.path("amount").doubleValue(0), Json.text(cost, "currency", ""))));
    }
  }

  private void queue(SessionDetail session) {
    List<SessionDetail.QueuedPrompt> queue = session.queue();
    say(
        queue.isEmpty()
            ? "Nothing is queued"
            : IntStream.range(0, queue.size())
                .mapToObj(i -> (i + 1) + ". " + queue.get(i).excerpt())
                .collect(joining("\n")));
  }

  private CompletableFuture<String> queued(String number) {
    return session()
        .thenApply(session -> {
          if (!number.matches("[1-9]\\d{0,5}")
              || Integer.parseInt(number) > session.queue().size()) {
            throw ErrorCode.INVALID_PARAMS.because("Give a prompt's number from /queue");
          }
          return session.queue().get(Integer.parseInt(number) - 1).submissionId();
        });
  }

  private CompletableFuture<?> set(String name, String value) {
    return session()
        .thenCompose(session -> {
          if (value.isEmpty()) {
            return completedFuture(session.settings());
          }
          boolean isSwitch =
              value.matches("true|false")
                  && session.settings().stream()
                      .anyMatch(
                          setting -> setting.id().equals(name) && setting.value().isBoolean());
          JsonNode typed =
              isSwitch
                  ? BooleanNode.valueOf(Boolean.parseBoolean(value))
                  : StringNode.valueOf(value);
          return client
              .call(SessionOperations.CONFIGURE, new ConfigureSession(sessionId, name, typed))
              .thenApply(SessionSettings::settings);
        })
        .thenAccept(settings ->
            say(
                settings.isEmpty()
                    ? "This agent has no settings"
                    : settings.stream().map(SlashCommands::describe).collect(joining("\n"))));
  }

  private static String describe(Setting setting) {
    String choices = setting.choices().stream().map(Setting.Choice::value).collect(joining(", "));
    return "%s = %s  (%s)"
        .formatted(
            setting.id(),
            setting.value().asString(""),
            choices.isEmpty() ? "true, false" : choices);
  }

  private void say(String text) {
    screen.line(Style.FAINT, text);
  }
}
