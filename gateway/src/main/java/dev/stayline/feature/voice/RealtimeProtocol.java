package dev.stayline.feature.voice;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import dev.stayline.protocol.operation.VoiceOperations.Speaker;
import java.net.http.HttpResponse;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** OpenAI's Realtime API, in which a hand-off is a call of a function of ours. */
final class RealtimeProtocol implements VoiceProtocol {
  private static final String TOOL = "ask_agent";

  private final CallEvents call;

  /** The model makes one response at a time, and refuses to start another meanwhile. */
  private boolean responding;

  private boolean responseDue;
  private @Nullable String captionedItem;

  RealtimeProtocol(CallEvents call) {
    this.call = call;
  }

  @Override
  public CreateRequest createRequest(SetProvider provider, String offerSdp) {
    ObjectNode session =
        Json.object()
            .put("type", "realtime")
            .put("model", requireNonNullElse(provider.voiceModel(), "gpt-realtime"))
            .put("instructions", INSTRUCTIONS);
    ObjectNode audio = session.putObject("audio");
    audio.putObject("input").putObject("transcription").put("model", "gpt-4o-mini-transcribe");
    if (provider.voiceName() != null) {
      audio.putObject("output").put("voice", provider.voiceName());
    }
    ObjectNode parameters =
        session
            .putArray("tools")
            .addObject()
            .put("type", "function")
            .put("name", TOOL)
            .put(
                "description",
                "Gives the coding agent a task or a question. Its result may take minutes.")
            .putObject("parameters")
            .put("type", "object");
    parameters
        .putObject("properties")
        .putObject("task")
        .put("type", "string")
        .put(
            "description",
            "All that the user wants, in their own words, and enough to stand alone.");
    parameters.putArray("required").add("task");
    // Random, so that no offer can hold it.
    String boundary = UUID.randomUUID().toString();
    String part =
        "--"
            + boundary
            + "\r\nContent-Disposition: form-data; name=\"%s\"\r\nContent-Type: %s\r\n\r\n%s\r\n";
    return new CreateRequest(
        "/realtime/calls",
        "multipart/form-data; boundary=" + boundary,
        part.formatted("sdp", "application/sdp", offerSdp)
            + part.formatted("session", "application/json", session)
            + "--"
            + boundary
            + "--\r\n");
  }

  @Override
  public Created created(HttpResponse<String> response) {
    String id = response.headers().firstValue("location").orElse("").replaceFirst(".*/", "");
    return new Created(
        id, response.body(), "/realtime?call_id=" + id, "/realtime/calls/" + id + "/hangup");
  }

  @Override
  public void received(JsonNode event) {
    switch (Json.text(event, "type", "")) {
      case "response.output_audio_transcript.delta" ->
          call.caption(Speaker.ASSISTANT, Json.text(event, "delta", ""));
      case "conversation.item.input_audio_transcription.delta" -> {
        captionedItem = Json.text(event, "item_id");
        call.caption(Speaker.USER, Json.text(event, "delta", ""));
      }
      // Some transcription models send no deltas.
      case "conversation.item.input_audio_transcription.completed" ->
          call.caption(
              Speaker.USER,
              (Json.text(event, "item_id", "").equals(captionedItem)
                      ? ""
                      : Json.text(event, "transcript", ""))
                  + " ");
      case "response.created" -> responding = true;
      case "response.done" -> {
        responding = false;
        event.at("/response/output").forEach(this::produced);
        if (responseDue) {
          respond();
        }
      }
      case "error" -> {
        // The user spoke just as we asked for a response.
        responding =
            "conversation_already_has_active_response"
                .equals(Json.text(event.path("error"), "code"));
        responseDue |= responding;
      }
      default -> {}
    }
  }

  /** A call that the user's speech has cut short has half of its arguments, and is no hand-off. */
  private void produced(JsonNode item) {
    String id = Json.text(item, "call_id");
    if (id == null
        || !"function_call".equals(Json.text(item, "type"))
        || !"completed".equals(Json.text(item, "status", "completed"))) {
      return;
    }
    if (!TOOL.equals(Json.text(item, "name"))) {
      result(id, "There is no such function.");
      return;
    }
    call.handOff(id, Json.text(Json.treeOrMissing(Json.text(item, "arguments", "")), "task", ""));
  }

  @Override
  public void progress(String handOffId, String text, boolean aloud) {
    ObjectNode item = Json.object().put("type", "message").put("role", "system");
    item.putArray("content").addObject().put("type", "input_text").put("text", text);
    add(item);
    if (aloud) {
      respond();
    }
  }

  @Override
  public void result(String handOffId, String text) {
    add(
        Json.object()
            .put("type", "function_call_output")
            .put("call_id", handOffId)
            .put("output", text));
    respond();
  }

  private void add(JsonNode item) {
    call.send(Json.object().put("type", "conversation.item.create").set("item", item));
  }

  private void respond() {
    responseDue = responding;
    if (!responding) {
      responding = true;
      call.send(Json.object().put("type", "response.create"));
    }
  }
}
