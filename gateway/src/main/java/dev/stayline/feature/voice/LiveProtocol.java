package dev.stayline.feature.voice;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import dev.stayline.protocol.operation.VoiceOperations.Speaker;
import dev.stayline.protocol.text.Excerpt;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * OpenAI's Live API, in which a hand-off has no text: the task is what was said since the last one.
 */
final class LiveProtocol implements VoiceProtocol {
  /** A piece may have 500 tokens, and no token is shorter than a byte. */
  private static final int PIECE_BYTES = 500;

  /** The transcript can trail the hand-off that it belongs to. */
  private static final long TRANSCRIPT_MILLIS = 700;

  private static final int MAX_FRAGMENTS = 2000;

  private record Fragment(Speaker speaker, long startMillis, String text) {}

  private final CallEvents call;
  private final Deque<Fragment> unclaimed = new ArrayDeque<>();

  LiveProtocol(CallEvents call) {
    this.call = call;
  }

  @Override
  public CreateRequest createRequest(SetProvider provider, String offerSdp) {
    ObjectNode body = Json.object();
    ObjectNode session =
        body.putObject("session")
            .put("model", requireNonNullElse(provider.voiceModel(), "gpt-live-1"))
            .put("instructions", INSTRUCTIONS);
    session.putObject("delegation").put("type", "client");
    // Otherwise the browser could send any event, and rewrite the instructions.
    session.putObject("client").putObject("data_channel").putArray("allowed_client_events");
    if (provider.voiceName() != null) {
      session.putObject("audio").putObject("output").put("voice", provider.voiceName());
    }
    body.putObject("transport").put("type", "webrtc").put("sdp", offerSdp);
    return new CreateRequest("/live/sessions", "application/json", body.toString());
  }

  @Override
  public Created created(HttpResponse<String> response) {
    JsonNode body = Json.treeOrMissing(response.body());
    String id = Json.text(body.path("session"), "id", "");
    String path = "/live/sessions/" + id;
    return new Created(
        id, Json.text(body.path("transport"), "sdp", ""), path + "/attach", path + "/hangup");
  }

  @Override
  public void received(JsonNode event) {
    switch (Json.text(event, "type", "")) {
      case "session.input_transcript.delta" -> said(Speaker.USER, event);
      case "session.output_transcript.delta" -> said(Speaker.ASSISTANT, event);
      case "session.delegation.created" -> {
        String id = Json.text(event.path("delegation"), "id");
        long offset = event.path("offset_ms").longValue(Long.MAX_VALUE);
        if (id != null && "client".equals(Json.text(event.path("delegation"), "target"))) {
          call.later(() -> call.handOff(id, claim(offset)), TRANSCRIPT_MILLIS);
        }
      }
      case "session.closed" ->
          call.closed(
              "The provider has ended the call (%s)"
                  .formatted(Excerpt.of(Json.text(event, "reason", ""), 40)));
      default -> {}
    }
  }

  private void said(Speaker speaker, JsonNode delta) {
    String text = Json.text(delta, "delta", "");
    unclaimed.add(new Fragment(speaker, delta.path("start_ms").longValue(0), text));
    if (unclaimed.size() > MAX_FRAGMENTS) {
      unclaimed.removeFirst();
    }
    call.caption(speaker, text);
  }

  /**
   * Takes the user's words up to a moment. The assistant's come along only between them, where
   * "yes, that" needs them.
   */
  private String claim(long untilMillis) {
    List<Fragment> turns = new ArrayList<>();
    for (Fragment next : unclaimed) {
      if (next.startMillis() > untilMillis || (turns.isEmpty() && next.speaker() != Speaker.USER)) {
        continue;
      }
      boolean goesOn = !turns.isEmpty() && turns.getLast().speaker() == next.speaker();
      turns.add(
          goesOn ? new Fragment(next.speaker(), 0, turns.removeLast().text() + next.text()) : next);
    }
    unclaimed.removeIf(fragment -> fragment.startMillis() <= untilMillis);
    if (!turns.isEmpty() && turns.getLast().speaker() != Speaker.USER) {
      turns.removeLast();
    }
    return turns.stream()
        .map(turn ->
            (turns.size() == 1
                    ? ""
                    : turn.speaker() == Speaker.USER ? "User: " : "Voice assistant: ")
                + turn.text().strip())
        .collect(joining("\n"));
  }

  @Override
  public void progress(String handOffId, String text, boolean aloud) {
    append(aloud ? "session.commentary.append" : "session.thinking.append", handOffId, text);
  }

  @Override
  public void result(String handOffId, String text) {
    progress(handOffId, text, true);
  }

  private void append(String type, String handOffId, String text) {
    for (CharBuffer rest = CharBuffer.wrap(text); rest.hasRemaining(); ) {
      int start = rest.position();
      UTF_8
          .newEncoder()
          .onMalformedInput(CodingErrorAction.REPLACE)
          .encode(rest, ByteBuffer.allocate(PIECE_BYTES), true);
      int space = text.lastIndexOf(' ', rest.position() - 1);
      if (rest.hasRemaining() && space > start) {
        rest.position(space + 1);
      }
      call.send(
          Json.object()
              .put("type", type)
              .put("delegation_id", handOffId)
              .put("content", text.substring(start, rest.position())));
    }
  }
}
