package dev.stayline.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A session that a reconnecting client drives and hears from its first event. */
final class Conversation {
  final String id;
  private final StaylineClient client;
  private final List<Event> events = Collections.synchronizedList(new ArrayList<>());

  Conversation(StaylineClient client, String agent, Path cwd) {
    this(client, new CreateSession(agent, cwd.toString()));
  }

  Conversation(StaylineClient client, CreateSession request) {
    this.client = client;
    id = client.insist(SessionOperations.CREATE, request).join().sessionId();
    client.follow(new Attach(id, null, 0L), events::add);
  }

  List<Event> events() {
    return List.copyOf(events);
  }

  <I extends Record, O extends Record> O call(Operation<I, O> operation, I input) {
    return StaylineClient.waitFor(client.insist(operation, input));
  }

  SessionDetail get() {
    return call(SessionOperations.GET, new SessionRef(id));
  }

  CompletableFuture<PromptStored> submit(String text) {
    return client.insist(TurnOperations.PROMPT, new SendPrompt(id, text, null, Ids.next()));
  }

  String send(String text) {
    return submit(text).join().submissionId();
  }

  String ask(String text) {
    String turn = send(text);
    assertThat(endOf(turn).error()).isNull();
    return textOf(turn);
  }

  private Stream<Event> turn(String submissionId) {
    return events().stream().filter(event -> submissionId.equals(event.submissionId()));
  }

  TurnEnded endOf(String submissionId) {
    return (TurnEnded)
        Installation.eventually()
            .until(
                () ->
                    turn(submissionId)
                        .filter(event -> event.type().equals("turn.ended"))
                        .findFirst(),
                Optional::isPresent)
            .orElseThrow()
            .payload();
  }

  String textOf(String submissionId) {
    return turn(submissionId)
        .map(event ->
            event.payload() instanceof AgentUpdate(var update)
                    && Update.of(update.tree()) instanceof Update.Message message
                    && message.voice() == Update.Voice.AGENT
                ? Content.plainText(message.content())
                : "")
        .collect(joining());
  }

  RequestOpened openRequest() {
    return Installation.eventually()
        .until(() -> get().pendingRequests(), open -> !open.isEmpty())
        .getFirst();
  }
}
