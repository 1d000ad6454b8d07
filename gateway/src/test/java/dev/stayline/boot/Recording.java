package dev.stayline.boot;

import static java.util.stream.Collectors.joining;

import dev.stayline.client.SessionListener;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Follows a session, and lets a test wait for what it hears. */
public final class Recording implements SessionListener {
  public final CompletableFuture<Snapshot> snapshot = new CompletableFuture<>();
  public final CompletableFuture<StaylineException> end = new CompletableFuture<>();
  private final List<Event> events = new ArrayList<>();

  @Override
  public synchronized void event(Event event) {
    events.add(event);
  }

  @Override
  public void attached(Snapshot given) {
    snapshot.complete(given);
  }

  @Override
  public void ended(StaylineException why) {
    end.complete(why);
  }

  public synchronized List<Event> events() {
    return List.copyOf(events);
  }

  public <T extends EventData> List<T> all(Class<T> type) {
    return events().stream().map(Event::payload).filter(type::isInstance).map(type::cast).toList();
  }

  /** Waits for the first event of a type. */
  public <T extends EventData> T first(Class<T> type) {
    return Rig.eventually().until(() -> all(type), found -> !found.isEmpty()).getFirst();
  }

  public TurnEnded endOf(String submissionId) {
    Callable<Optional<Event>> last =
        () ->
            turn(submissionId).stream()
                .filter(event -> event.type().equals("turn.ended"))
                .findFirst();
    return (TurnEnded) Rig.eventually().until(last, Optional::isPresent).orElseThrow().payload();
  }

  public List<Event> turn(String submissionId) {
    return events().stream().filter(event -> submissionId.equals(event.submissionId())).toList();
  }

  /** Waits for a turn to end, and returns what the agent said in it. */
  public String replyTo(String submissionId) {
    endOf(submissionId);
    return textOf(turn(submissionId));
  }

  public String text() {
    return textOf(events());
  }

  public static String textOf(List<Event> events) {
    return events.stream()
        .filter(event -> event.type().equals(EventTypes.AGENT_UPDATE))
        .map(event -> Update.of(event.data().tree()))
        .map(update ->
            update instanceof Update.Message message && message.voice() == Update.Voice.AGENT
                ? Content.plainText(message.content())
                : "")
        .collect(joining());
  }
}
