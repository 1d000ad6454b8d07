package dev.stayline.cli.chat;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.util.List;
import org.junit.jupiter.api.Test;

class RequestPrompterTest {
  @Test
  void wordsAfterANoGoToTheAgent() {
    var prompter = new RequestPrompter("s");
    var refuse = new RequestOpened.Answer("stop", "Stop", "reject_once");
    prompter.opened(
        new RequestOpened(
            "r",
            RequestOpened.Kind.PERMISSION,
            "Push",
            List.of(refuse),
            Json.object(),
            null,
            null));

    assertThat(prompter.answer("no, open a pull request"))
        .contains(new Respond("s", "r", "stop", null, "open a pull request"));
    assertThat(prompter.answer("n")).contains(new Respond("s", "r", "stop", null, null));
    assertThatThrownBy(() -> prompter.answer("now push it")).hasMessageContaining("y or n");
  }
}
