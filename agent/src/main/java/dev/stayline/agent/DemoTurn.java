package dev.stayline.agent;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData.RequestOpened.Answer;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The demo's script: a greeting for a greeting, and for anything else a tour with a real edit. */
final class DemoTurn {
  private static final String FILE = "stayline-demo.md";
  private static final long WORD_MILLIS = 25;
  private static final Pattern GREETING =
      Pattern.compile("(?i)\\W*(say )?(hi|hello|hey)\\b.{0,20}\\s*");
  private static final List<String> STEPS =
      List.of("Stream a reply", "Ask before writing " + FILE, "Say how it went");

  private static final List<Answer> OPTIONS =
      List.of(
          new Answer("allow", "Allow", "allow_once"),
          new Answer("reject", "Reject", "reject_once"));

  private final StdioPeer client;
  private final String sessionId;
  private final Path file;
  private final CountDownLatch cancelled = new CountDownLatch(1);

  DemoTurn(StdioPeer client, String sessionId, Path folder) {
    this.client = client;
    this.sessionId = sessionId;
    this.file = folder.resolve(FILE);
  }

  void cancel() {
    cancelled.countDown();
  }

  /** Returns the stop reason. */
  String play(String prompt) throws IOException, InterruptedException {
    try {
      if (GREETING.matcher(prompt).matches()) {
        say(
            "Hello! I am Stayline's demo agent: a script, with no model behind it. Each of these words was on disk before you saw it. Ask me for anything else to see a plan, an approval and a diff.");
      } else {
        tour(prompt);
      }
      return "end_turn";
    } catch (CancellationException e) {
      return "cancelled";
    }
  }

  private void tour(String prompt) throws IOException, InterruptedException {
    plan(0);
    say(
        "I am a scripted demo with no model, so whatever you ask, I note it in a file. I will ask first. While I wait, try killing the gateway and starting it again: I will still be here, and so will my question.");
    plan(1);
    boolean written = offerToWrite("- " + Excerpt.of(prompt, 200) + "\n");
    plan(2);
    say(
        (written
                ? "Done: your request is in " + FILE + ", which you can delete."
                : "Understood: I wrote nothing.")
            + " For real work, `stayline agents` shows what is installed.");
    plan(STEPS.size());
  }

  private boolean offerToWrite(String line) throws IOException {
    String before = Files.exists(file) ? Files.readString(file) : null;
    String after = requireNonNullElse(before, "# What the Stayline demo was asked\n\n") + line;
    String id = Ids.next();
    ObjectNode call =
        Json.object()
            .put("toolCallId", id)
            .put("title", "Write " + FILE)
            .put("kind", "edit")
            .put("status", "pending");
    call.putArray("locations").addObject().put("path", file.toString());
    call.putArray("content").add(Tools.diff(file, before, after));
    client.update(sessionId, "tool_call", call.deepCopy());

    JsonNode outcome = client.askPermission(sessionId, call, OPTIONS).join();
    boolean allowed = "allow".equals(Json.text(outcome, "optionId"));
    if (allowed) {
      Files.writeString(file, after);
    }
    client.update(
        sessionId,
        "tool_call_update",
        Json.object().put("toolCallId", id).put("status", allowed ? "completed" : "failed"));
    if ("cancelled".equals(Json.text(outcome, "outcome"))) {
      throw new CancellationException();
    }
    return allowed;
  }

  private void say(String text) throws InterruptedException {
    for (String word : text.split("(?<= )", -1)) {
      if (cancelled.await(WORD_MILLIS, TimeUnit.MILLISECONDS)) {
        throw new CancellationException();
      }
      client.update(
          sessionId, "agent_message_chunk", Json.object().set("content", Content.text(word)));
    }
  }

  private void plan(int current) {
    ArrayNode entries = Json.array();
    for (int i = 0; i < STEPS.size(); i++) {
      entries
          .addObject()
          .put("content", STEPS.get(i))
          .put("priority", "medium")
          .put("status", i < current ? "completed" : i == current ? "in_progress" : "pending");
    }
    client.update(sessionId, "plan", Json.object().set("entries", entries));
  }
}
