package dev.stayline.cli.tasks;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.agents.LoginDialog;
import dev.stayline.cli.chat.Answers;
import dev.stayline.cli.chat.Chat;
import dev.stayline.cli.chat.RequestPrompter;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.session.ApproveCommand;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.inbox.InboxOperations;
import dev.stayline.feature.inbox.InboxOperations.DismissItem;
import dev.stayline.feature.inbox.InboxOperations.ListInbox;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.ReadChanges;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.AllowByRule;
import dev.stayline.protocol.operation.PolicyOperations.Reach;
import dev.stayline.protocol.operation.PolicyOperations.RuleOffer;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(name = "top", description = "Watch all sessions live, with keys to answer and to attach.")
public final class TopCommand extends ClientCommand {
  private static final long REFRESH_MILLIS = 700;
  private static final int SESSIONS = 100;
  private static final int SCROLL_LINES = 6;

  /** What needs the terminal to itself. */
  private interface Interlude {
    void run() throws IOException;
  }

  private @Nullable Interlude interlude;

  @Override
  public Integer call() throws IOException {
    if (json || !io.interactive()) {
      throw new WrongUse(
          "top needs a terminal. For scripts there are `stayline inbox --json` and `stayline ls --json`");
    }
    Board board = new Board(io.colour());
    refresh(board);
    do {
      Interlude next = interlude;
      interlude = null;
      try {
        if (next != null) {
          next.run();
        }
      } catch (StaylineException e) {
        board.note = e.getMessage();
      }
      try (FullScreen screen = new FullScreen()) {
        watch(board, screen);
      }
    } while (interlude != null);
    return DONE;
  }

  private void refresh(Board board) {
    board.update(
        ask(InboxOperations.LIST, new ListInbox(null)),
        ask(SessionOperations.LIST, new ListSessions(null, SESSIONS, null, null, null, null, true))
            .sessions());
  }

  private void watch(Board board, FullScreen screen) throws IOException {
    while (interlude == null) {
      screen.draw(board::draw);
      String key = screen.nextKey(REFRESH_MILLIS);
      board.note = key.isEmpty() ? board.note : "";
      try {
        switch (key) {
          case "q", FullScreen.END -> {
            return;
          }
          case "k", FullScreen.UP -> board.move(-1);
          case "j", FullScreen.DOWN -> board.move(1);
          case " " -> board.scroll(SCROLL_LINES);
          case "b" -> board.scroll(-SCROLL_LINES);
          default -> {
            if (board.isSettled() && board.chosen().isPresent()) {
              act(key, board.chosen().orElseThrow(), board, screen);
            }
          }
        }
      } catch (StaylineException e) {
        board.note = e.getMessage();
      }
      refresh(board);
    }
  }

  private void act(String key, Board.Entry entry, Board board, FullScreen screen) {
    InboxItem item = entry.item();
    if (key.equals("d") && item != null) {
      ask(InboxOperations.DISMISS, new DismissItem(item.itemId()));
    }
    if (entry.session() == null) {
      return;
    }
    String id = entry.session().sessionId();
    String agent = entry.session().agent();
    RequestOpened request = item == null ? null : item.request();
    if (request != null && key.matches("[yanm]")) {
      answer(key, id, request, board, screen);
      return;
    }
    switch (key) {
      case FullScreen.ENTER -> interlude = () -> attach(id);
      case "l" -> interlude = () -> new LoginDialog(this, new LoginTarget(agent, null)).run(null);
      case "r" -> once(SessionOperations.RESUME, new SessionRef(id));
      case "c" ->
          screen
              .ask("Cancel its work? [y/N] ")
              .filter("y"::equalsIgnoreCase)
              .ifPresent(_ -> ask(TurnOperations.CANCEL, new CancelTurn(id, null)));
      case "m" ->
          screen
              .ask("Prompt: ")
              .ifPresent(
                  text -> ask(TurnOperations.PROMPT, new SendPrompt(id, text, null, Ids.next())));
      case "v" -> board.show(diffOf(id));
      default -> {}
    }
  }

  private void attach(String id) throws IOException {
    // A connection of its own, whose end leaves the session.
    try (StaylineClient own = StaylineClient.connect(endpoint())) {
      Chat.run(own, id, null, io.colour(), authorNames(id));
    }
  }

  private List<String> diffOf(String id) {
    List<String> lines =
        ask(GitOperations.CHANGES, new ReadChanges(id, null, null, null)).files().stream()
            .flatMap(file ->
                Printable.text(requireNonNullElse(file.patch(), file.path() + ": " + file.change()))
                    .lines())
            .toList();
    return lines.isEmpty() ? List.of("It has changed no file.") : lines;
  }

  private void answer(
      String key, String id, RequestOpened request, Board board, FullScreen screen) {
    if (key.equals("n")) {
      ask(TurnOperations.RESPOND, Answers.deny(id, request));
    } else if (key.equals("m")) {
      screen
          .ask("What should it do instead? ")
          .ifPresent(why -> ask(TurnOperations.RESPOND, Answers.deny(id, request, why)));
    } else if (!board.wasSeenToEnd()) {
      board.note = "There is more of this request below. Space scrolls to it.";
    } else if (request.kind() == RequestOpened.Kind.ELICITATION) {
      fillIn(id, request, screen);
    } else if (key.equals("y")) {
      ask(TurnOperations.RESPOND, Answers.allow(id, request, false));
    } else {
      RuleOffer offer = ApproveCommand.offerFor(this, id, request);
      screen
          .ask(
              "Add "
                  + Printable.line(Rule.describe(offer.rules()))
                  + "\nfor this [s]ession, this [r]epository or [e]verywhere? ")
          .flatMap(said ->
              Stream.of(Reach.values())
                  .filter(reach -> reach.name().startsWith(said.toUpperCase(Locale.ROOT)))
                  .findFirst())
          .ifPresent(reach ->
              once(
                  PolicyOperations.REMEMBER,
                  new AllowByRule(id, request.requestId(), reach, offer.rules())));
    }
  }

  private void fillIn(String id, RequestOpened request, FullScreen screen) {
    RequestPrompter prompter = new RequestPrompter(id);
    prompter.opened(request);
    Optional<Respond> answer = Optional.empty();
    while (answer.isEmpty()) {
      String line =
          screen.readLine(Printable.text(prompter.question().orElseThrow()) + " ").orElse(null);
      if (line == null) {
        return;
      }
      answer = prompter.answer(line);
    }
    ask(TurnOperations.RESPOND, answer.get());
  }
}
