package dev.stayline.cli.records;

import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.PromptEdited;
import dev.stayline.protocol.event.EventData.PromptQueued;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionCreated;
import dev.stayline.protocol.event.EventData.TurnCancelling;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import tools.jackson.databind.JsonNode;

/** Who did what, gathered from a transcript's events. */
final class TranscriptActions {

  /** Something that a device or a rule did. */
  record Act(long seq, String at, String by, String name, String action, String what) {}

  private final List<Act> acts = new ArrayList<>();
  private final Map<String, String> questions = new HashMap<>();
  private final Set<String> queued = new HashSet<>();

  List<Act> all() {
    return acts;
  }

  void note(Event event, Map<String, String> names) {
    BiConsumer<String, String> did =
        (action, what) -> {
          String by = event.by();
          if (by != null) {
            acts.add(
                new Act(
                    event.seq(),
                    event.at(),
                    by,
                    names.getOrDefault(by, by),
                    action,
                    Excerpt.of(what, 300)));
          }
        };
    switch (event.payload()) {
      case SessionCreated created ->
          did.accept("started", created.agent() + " in " + created.cwd());
      case PromptQueued(List<JsonNode> content) -> {
        queued.add(String.valueOf(event.submissionId()));
        did.accept("prompted", Content.plainText(content));
      }
      case PromptEdited edit when edit.content() != null ->
          did.accept("reworded", Content.plainText(edit.content()));
      case PromptRemoved _ -> did.accept("withdrew", "a queued prompt");
      case TurnStarted(List<JsonNode> content)
          when !queued.remove(String.valueOf(event.submissionId())) ->
          did.accept("prompted", Content.plainText(content));
      case TurnCancelling _ -> did.accept("cancelled", "the turn");
      case RequestOpened request -> questions.put(request.requestId(), request.subject());
      case RequestResolved answer ->
          did.accept(
              answer.verdict(),
              questions.remove(answer.requestId())
                  + (answer.rule() == null ? "" : " (" + answer.rule() + ")"));
      case PolicyChanged(List<Rule> rules) -> did.accept("set rules", Rule.describe(rules));
      default -> {}
    }
  }
}
