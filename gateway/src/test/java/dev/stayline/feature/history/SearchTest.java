package dev.stayline.feature.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SearchOperations.Hit;
import dev.stayline.protocol.operation.SearchOperations.HitPage;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SearchTest {
  @RegisterExtension final Rig rig = new Rig();

  void loseIndex() throws IOException {
    Files.writeString(rig.home.folder().resolve("search.db"), "damaged ".repeat(100));
  }

  List<String> find(String query) {
    HitPage page =
        Rig.eventually()
            .until(
                () ->
                    rig.call(SearchOperations.SEARCH, new SearchSessions(query, null, null, null)),
                found -> !found.indexing());
    return page.hits().stream().map(hit -> hit.voice() + ": " + hit.excerpt()).toList();
  }

  @Test
  void aMessageIsFoundOnceAndWholeThoughItCameInChunksAndWasSearchedHalfWay() throws Exception {
    var talk = rig.talk("v1");
    String turn = talk.send("until " + rig.gate());
    Rig.eventually().until(() -> talk.heard().text().equals("waiting"));
    assertThat(find("waiting")).containsExactly("agent: waiting");
    Files.createFile(rig.gate());
    talk.heard().endOf(turn);

    assertThat(find("\"waiting done\"")).containsExactly("agent: waiting done");
    assertThat(find("wait")).hasSize(1);
    assertThat(find("waiting until")).as("words of two messages").isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"v1", "v2"})
  void caseAccentsScriptsAndQuerySyntaxAreAllJustText(String agent) {
    String text = "Crème BRÛLÉE 東京タワー привет हिन्दी snake_case NOT";
    rig.talk(agent).ask(text);

    for (String query :
        List.of(
            "creme brulee",
            "京タ",
            "ПРИВЕТ",
            "हिन्दी",
            "snake_case",
            "NOT",
            "(creme* \"",
            "-brulee:")) {
      assertThat(find(query)).as(query).containsExactly("agent: " + text, "user: " + text);
    }
    assertThat(find("creme OR absent")).isEmpty();
  }

  @Test
  void theIndexFollowsDeletionsAndRestartsAndIsMadeAgainIfItIsDamaged() throws Exception {
    var request = new CreateSession("v1", "/", null, null, "same", null);
    rig.follow(rig.call(SessionOperations.CREATE, request).sessionId()).ask("first");
    assertThat(find("first")).hasSize(2);
    rig.call(SessionOperations.DELETE, new SessionRef("same"));
    rig.follow(rig.call(SessionOperations.CREATE, request).sessionId()).ask("second");
    rig.restart();
    assertThat(find("first")).isEmpty();
    assertThat(find("second")).hasSize(2);

    rig.stop();
    loseIndex();
    rig.gateway();
    assertThat(find("second")).hasSize(2);
  }

  @Test
  void aShareLinkFindsOnlyItsOwnSession() {
    var own = rig.talk("v1");
    own.ask("common mine");
    rig.talk("v1").ask("common theirs");

    HitPage page =
        new Guest(rig, rig.remote(rig.share(own.id(), Role.OBSERVER)), null)
            .call(SearchOperations.SEARCH, new SearchSessions("common", null, null, 2));

    assertThat(page.hits()).extracting(Hit::excerpt).containsExactly("common mine", "common mine");
    assertThat(page.more()).isFalse();
    assertThat(find("common")).hasSize(4);
  }
}
