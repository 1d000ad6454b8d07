package dev.stayline.protocol.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.json.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnvelopeScannerTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'id':7,'method':'m','params':{'id':8}}                         | 7      | m | false
          { 'params' : {'id':8,'a':['}','\\\\']} , 'method':'m', 'id' : 'é,}' } | 'é,}' | m | false
          {'params':'\\',\\'id\\':9','method':'m'}                          |        | m | false
          {'result':{'method':'m'},'id':3}                                | 3      |   | true
          {'id':3,'error':{'message':'cut short                           | 3      |   | true
          noise [0m{'id':1,'method':'m'}                                  | 1      | m | false
          {'id':{'a':1},'method':'m'}                                     |        | m | false
          [1,2]                                                           |        |   | false
          """)
  void theEnvelopeIsFoundWhereverItStandsAndWhereverAScannerTakesOver(
      String text, String id, String method, boolean isReply) {
    byte[] bytes = text.replace('\'', '"').getBytes(UTF_8);
    var expected =
        new Envelope(
            id == null ? null : Json.MAPPER.readTree(id.replace('\'', '"')), method, isReply);
    for (int cut = 0; cut <= bytes.length; cut++) {
      var first = new EnvelopeScanner();
      first.feed(bytes, 0, cut);
      var second =
          new EnvelopeScanner(
              Json.MAPPER.readValue(Json.bytes(first.state()), EnvelopeScanner.State.class));
      second.feed(bytes, cut, bytes.length);
      assertThat(second.envelope()).isEqualTo(expected);
    }
  }

  @Test
  void itsStateStaysSmallHoweverLongDeepOrWideTheMessage() {
    byte[] bytes =
        ("{"
                + "\"a\":1,".repeat(10_000)
                + "\"b\":\""
                + "x".repeat(100_000)
                + "\",\"c\":"
                + "[".repeat(100_000))
            .getBytes(UTF_8);
    var scanner = new EnvelopeScanner();
    for (int at = 0; at < bytes.length; at += 1000) {
      scanner.feed(bytes, at, Math.min(at + 1000, bytes.length));
      assertThat(Json.bytes(scanner.state()).length).isLessThan(2000);
    }
  }
}
