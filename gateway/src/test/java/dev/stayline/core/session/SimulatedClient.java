package dev.stayline.core.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.core.access.Device;
import dev.stayline.core.feed.Delivery;
import dev.stayline.core.feed.FeedClient;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.feed.Subscription;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** A user who creates a session, works through a script, and repeats whatever got no answer. */
final class SimulatedClient implements FeedClient, Subscription.Sink {
  static final String SESSION = "s";

  final List<String> script = new ArrayList<>();
  final List<Event> seen = new ArrayList<>();
  final Map<String, Long> acknowledged = new LinkedHashMap<>();
  final Map<String, String> stopReasons = new LinkedHashMap<>();

  private final Simulation simulation;
  private final Deque<Function<Sessions, CompletableFuture<?>>> todo = new ArrayDeque<>();
  private Subscription subscription;
  private boolean created;
  private boolean waiting;

  /** The gateway is stopping, so the user waits for the next one. */
  private boolean refused;

  private boolean credit = true;
  private boolean closed;

  SimulatedClient(Simulation simulation, Random random) {
    this.simulation = simulation;
    todo.add(sessions ->
        sessions
            .create(
                new CreateSession("a", "/", null, null, SESSION, true),
                new Device("me", "me", Role.OWNER),
                () -> {},
                () -> new PinnedFolder("/", "", false, null))
            .thenRun(() -> created = true));
    var kinds = new ArrayList<>(List.of("say", "say", "ask", "wait", "die", "deaf"));
    Collections.shuffle(kinds, random);
    for (String kind : kinds) {
      String id = "p" + script.size();
      String text = kind + " " + id;
      script.add(text);
      todo.add(sessions ->
          sessions
              .prompt(new SendPrompt(SESSION, text, null, id), "me")
              .thenAccept(stored -> acknowledge(id, stored.seq())));
    }
  }

  private void acknowledge(String id, long seq) {
    assertThat(simulation.stored(seq).submissionId())
        .as("what was acknowledged is stored")
        .isEqualTo(id);
    assertThat(acknowledged.computeIfAbsent(id, _ -> seq))
        .as("a repeat gets the first acknowledgement")
        .isEqualTo(seq);
  }

  boolean canStep() {
    return (!waiting && !refused && !todo.isEmpty())
        || (created && subscription == null)
        || !credit;
  }

  void step(Sessions sessions, Feeds feeds, long lastSeq) {
    if (created && subscription == null) {
      subscription = feeds.subscribe(SESSION, this);
      subscription.start(seen.size(), lastSeq, this);
    } else if (!credit) {
      credit = true;
      subscription.resume();
    } else {
      waiting = true;
      var _ =
          todo.getFirst()
              .apply(sessions)
              .whenComplete((_, failure) -> {
                waiting = false;
                String code = StaylineException.in(failure).map(StaylineException::code).orElse("");
                refused = code.equals("stopping");
                if (failure == null || code.equals("already-answered")) {
                  todo.removeFirst();
                } else if (!code.matches("storage-failed|stopping")) {
                  simulation.fail(failure);
                }
              });
    }
  }

  void gatewayDied() {
    subscription = null;
    waiting = false;
    refused = false;
    credit = true;
  }

  boolean isDone() {
    return closed && todo.isEmpty();
  }

  @Override
  public void deliver(Delivery delivery) {
    for (Event event : delivery.events().events()) {
      assertThat(event.seq()).as("once, and in order").isEqualTo(seen.size() + 1L);
      assertThat(event).as("seen means stored").isEqualTo(simulation.stored(event.seq()));
      seen.add(event);
      react(event);
    }
    credit = seen.size() % 3 != 0;
  }

  private void react(Event event) {
    switch (event.payload()) {
      case RequestOpened request ->
          todo.add(sessions ->
              sessions.respond(new Respond(SESSION, request.requestId(), "yes", null), "me"));
      case AgentUpdate(var update) when update.toString().matches(".*(wait|deaf) p. #1.*") ->
          todo.add(
              sessions -> sessions.cancel(new CancelTurn(SESSION, event.submissionId()), "me"));
      case TurnEnded end ->
          assertThat(stopReasons.put(event.submissionId(), end.stopReason()))
              .as("a turn ends once")
              .isNull();
      case StateChanged(var state)
          when stopReasons.size() == script.size()
              && (state == SessionState.ASLEEP || state == SessionState.INTERRUPTED) ->
          todo.add(sessions -> sessions.close(SESSION, "me"));
      case StateChanged(var state) -> closed = state == SessionState.CLOSED;
      default -> {}
    }
  }

  @Override
  public Executor thread() {
    return simulation.connectionThread();
  }

  @Override
  public boolean hasCredit() {
    return credit;
  }

  @Override
  public void abort(Throwable cause) {
    simulation.fail(cause);
  }

  @Override
  public void deleted() {
    throw new AssertionError("The session was deleted");
  }
}
