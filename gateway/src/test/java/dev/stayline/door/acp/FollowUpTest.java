package dev.stayline.door.acp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class FollowUpTest {
  private final V2Translator translator =
      new V2Translator(new V2Format(ClientCapabilities.ofV2(Json.object())));
  private final List<JsonNode> sent = new ArrayList<>();

  private void hear(String type, String data) {
    JsonNode tree = Json.MAPPER.readTree(data.replace('\'', '"'));
    var event = new Event(1, "", type, null, "turn", null, RawJson.of(tree));
    sent.addAll(
        type.equals("agent.update")
            ? translator.said(event, tree, Translator.Timing.LIVE)
            : translator.happened(event, event.payload(), Translator.Timing.LIVE, true));
  }

  @Test
  void theGatewaysPromptAfterARefusalIsNeitherTheUsersMessageNorANewTurn() {
    translator.agentSpeaks(2);
    hear("turn.started", "{'content':[{'type':'text','text':'go'}]}");
    hear("agent.update", "{'sessionUpdate':'user_message','messageId':'a','content':[]}");
    hear("request.resolved", "{'requestId':'r','outcome':'answered','message':'Not that'}");
    hear(
        "agent.update", "{'sessionUpdate':'state_update','state':'idle','stopReason':'cancelled'}");
    hear("session.notice", "{'message':'It goes on'}");
    hear("agent.update", "{'sessionUpdate':'user_message','messageId':'b','content':[]}");
    hear("agent.update", "{'sessionUpdate':'state_update','state':'idle','stopReason':'end_turn'}");
    hear("turn.ended", "{'stopReason':'end_turn'}");

    assertThat(sent)
        .extracting(update -> Json.text(update, "stopReason", Json.text(update, Update.KIND, "")))
        .containsExactly("user_message", "notice", "end_turn");
  }
}
