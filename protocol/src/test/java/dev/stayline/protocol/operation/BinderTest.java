package dev.stayline.protocol.operation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BinderTest {
  private static <I extends Record> I bind(Operation<I, ?> operation, String json) {
    return Binder.bind(operation, Json.MAPPER.readTree(json.replace('\'', '"')));
  }

  @Test
  void bindsOptionalAndNullParameters() {
    assertThat(
            bind(
                TurnOperations.RESPOND,
                "{'sessionId':'s','requestId':'r','optionId':'yes','result':null}"))
        .isEqualTo(new Respond("s", "r", "yes", null));
    assertThat(bind(SessionOperations.LIST, "{'state':'requires-action'}").state())
        .isEqualTo(SessionState.REQUIRES_ACTION);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          session.prompt | {'text':'hi'}                                | needs the parameter 'sessionId'
          session.prompt | {'sessionId':'s','txet':'hi'}                | no parameter 'txet'
          session.prompt | {'sessionId':7,'text':'hi'}                  | 'sessionId' must be a string
          session.prompt | {'sessionId':'s'}                            | needs 'text' or 'content'
          session.prompt | {'sessionId':'s','text':' '}                 | empty
          session.prompt | {'sessionId':'s','content':[null]}           | must be an object with a 'type'
          session.prompt | {'sessionId':'s','text':'a','submissionId':'a b'} | 'submissionId' must be
          session.prompt | ['s']                                        | as a JSON object
          session.events | {'sessionId':'s','after':-1}                 | 0 or more
          session.events | {'sessionId':'s','limit':1.5}                | whole number
          session.events | {'sessionId':'s','after':1,'before':9}       | not both
          session.list   | {'state':'napping'}                          | one of starting, idle
          session.create | {'agent':'a','cwd':'/','mcpServers':[{}]}    | needs a 'name'
          """)
  void saysWhatIsWrongWithParameters(String name, String json, String expected) {
    var operation =
        Operation.allIn(SessionOperations.class, TurnOperations.class, EventOperations.class)
            .stream()
            .filter(each -> each.name().equals(name))
            .findFirst()
            .orElseThrow();
    var refusal = catchThrowableOfType(StaylineException.class, () -> bind(operation, json));
    assertThat(refusal).hasMessageContaining(expected);
    assertThat(refusal.code()).isEqualTo("invalid-params");
  }
}
