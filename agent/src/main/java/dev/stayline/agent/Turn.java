package dev.stayline.agent;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened.Answer;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.wire.ProviderReplies;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One turn of the built-in agent: the model and its tools, in a loop. */
final class Turn {
  private static final int MAX_MODEL_CALLS = 100;

  private final StdioPeer client;
  private final String sessionId;

  /** The reply that is arriving. It belongs to the worker. */
  private ModelApi.@Nullable Reply unfinished;

  private boolean warnedOfTruncation;

  // Guarded by this.
  private @Nullable Thread worker;
  private boolean cancelled;

  Turn(StdioPeer client, String sessionId) {
    this.client = client;
    this.sessionId = sessionId;
  }

  synchronized void cancel() {
    cancelled = true;
    if (worker != null) {
      worker.interrupt();
    }
  }

  /** Returns the stop reason. With no model named, the provider must have only one. */
  String run(
      String prompt,
      ModelContext context,
      Tools tools,
      ProviderClient provider,
      @Nullable String named)
      throws IOException {
    context.settle("");
    context.add(ModelContext.Kind.USER, prompt);
    synchronized (this) {
      worker = Thread.currentThread();
      if (cancelled) {
        return TurnEnded.CANCELLED;
      }
    }
    try {
      ModelContext.Model model =
          new ModelContext.Model(provider.name(), named != null ? named : provider.onlyModel());
      for (int calls = 0; calls < MAX_MODEL_CALLS; calls++) {
        ModelApi.Reply reply = provider.ask(model, context, this::beginReply);
        checkForTruncation(reply, context, model);
        // The arguments of a reply that was cut short may be, too.
        List<ModelContext.ToolCall> wanted =
            TurnEnded.END_TURN.equals(reply.stopReason) ? reply.calls : List.of();
        context.add(
            new ModelContext.Entry(
                ModelContext.Kind.ASSISTANT,
                reply.text.toString(),
                wanted.stream().map(ModelContext.ToolCall::wellFormed).toList(),
                null,
                new ModelContext.Source(model, provider.api().toReturn(reply), reply.inputTokens)));
        unfinished = null;
        if (wanted.isEmpty()) {
          return requireNonNull(reply.stopReason);
        }
        for (ModelContext.ToolCall call : wanted) {
          context.addResult(call, use(call, context, tools));
        }
      }
      return "max_turn_requests";
    } catch (InterruptedException e) {
      return TurnEnded.CANCELLED;
    } finally {
      context.settle(unfinished == null ? "" : unfinished.text.toString());
    }
  }

  /**
   * A model that has lost its task must not go on using tools. Only Ollama is known to count
   * exactly, so any other server's count gets a warning.
   */
  private void checkForTruncation(
      ModelApi.Reply reply, ModelContext context, ModelContext.Model model) {
    if (!warnedOfTruncation && Truncation.isShownBy(reply, context.conversation(), model)) {
      String advice = ProviderReplies.truncation(reply.inputTokens);
      if (reply.fromOllama) {
        throw ErrorCode.PROVIDER_FAILED.because("%s Then send the prompt again", advice);
      }
      warnedOfTruncation = true;
      tell("agent_message_chunk", "\n\n[" + advice + "]\n\n");
    }
  }

  /**
   * What a broken attempt has shown cannot be taken back, so the next one says that it starts over.
   */
  private ModelApi.Reply beginReply() {
    if (unfinished != null && !unfinished.text.isEmpty()) {
      tell("agent_message_chunk", "\n\n[The reply was cut off. Asking again.]\n\n");
    }
    unfinished = new ModelApi.Reply(this::tell);
    return unfinished;
  }

  private void tell(String kind, String text) {
    update(kind, Json.object().set("content", Content.text(text)));
  }

  private void update(String kind, ObjectNode fields) {
    client.update(sessionId, kind, fields);
  }

  /**
   * Returns what the model is told. Whatever goes wrong is that too, so that it can try another
   * way.
   */
  private String use(ModelContext.ToolCall call, ModelContext context, Tools tools)
      throws IOException, InterruptedException {
    Tools.Use use;
    try {
      use = tools.prepare(call.name(), Json.MAPPER.readTree(call.arguments()));
    } catch (JacksonException | IllegalArgumentException e) {
      return "This call is not valid: " + e.getMessage();
    }
    String id = Ids.next();
    ObjectNode shown = use.shown().put("toolCallId", id);
    update("tool_call", shown);
    ObjectNode outcome = Json.object().put("toolCallId", id).put("status", "failed");
    String result = "The user has refused this.";
    try {
      if (isAllowed(shown, use.scope(), context)) {
        update(
            "tool_call_update", Json.object().put("toolCallId", id).put("status", "in_progress"));
        Tools.Result done = use.action().run();
        result = done.text();
        outcome.put("status", done.succeeded() ? "completed" : "failed");
        outcome.set(
            "content",
            done.diff() != null ? Json.array().add(done.diff()) : Tools.shownText(result));
      }
    } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
      result =
          "This failed: " + (e instanceof IllegalArgumentException ? e.getMessage() : e.toString());
      outcome.set("content", Tools.shownText(result));
    } finally {
      update("tool_call_update", outcome);
    }
    return result;
  }

  /** "Always" does not outrank the gateway's deny and ask rules, which its hook applies. */
  private static boolean rulesAllow(JsonNode call) throws IOException, InterruptedException {
    String command = System.getenv("STAYLINE_HOOK");
    if (command == null) {
      return true;
    }
    Process hook = new ProcessBuilder("/bin/sh", "-c", command).redirectErrorStream(true).start();
    try {
      try (OutputStream input = hook.getOutputStream()) {
        input.write(
            Json.bytes(
                Map.of(
                    "tool_name", Json.text(call, "kind", "").replace("execute", "bash"),
                    "tool_use_id", call.path("toolCallId"),
                    "tool_input", call.path("rawInput"))));
      }
      return hook.waitFor() == 0 && hook.getInputStream().read() < 0;
    } finally {
      hook.destroy();
    }
  }

  private boolean isAllowed(JsonNode call, String scope, ModelContext context)
      throws IOException, InterruptedException {
    if (context.isGranted(scope)) {
      return rulesAllow(call);
    }
    List<Answer> options =
        List.of(
            option("allow_once", "Allow"),
            option("allow_always", "Always allow " + Excerpt.of(scope, 60)),
            option("reject_once", "Refuse"));
    JsonNode outcome;
    try {
      outcome = client.askPermission(sessionId, call, options).get();
    } catch (ExecutionException e) {
      throw new IOException(e);
    }
    String chosen = Json.text(outcome, "optionId", "");
    if ("cancelled".equals(Json.text(outcome, "outcome"))) {
      throw new InterruptedException();
    }
    if (chosen.equals("allow_always")) {
      context.add(ModelContext.Kind.GRANT, scope);
    }
    return chosen.startsWith("allow_");
  }

  private static Answer option(String kind, String name) {
    return new Answer(kind, name, kind);
  }
}
