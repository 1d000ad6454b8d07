package dev.stayline.feature.history;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.store.Database;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The same searches, in PostgreSQL. */
@Tag("slow")
class SharedSearchTest extends SearchTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @BeforeEach
  void share() {
    rig.extraConfig = "store.url = '%s'".formatted(DATABASE.fresh());
  }

  @Override
  void loseIndex() {
    DATABASE.sql("TRUNCATE search_progress, search_passages");
  }

  @Test
  void aMessageWithMoreWordsThanAVectorHoldsIsFound() {
    rig.talk("v1")
        .ask(
            IntStream.range(0, 150_000).mapToObj(i -> "word" + i).collect(joining(" "))
                + " "
                + "x".repeat(3000)
                + " nul\0byte");
    assertThat(find("word149999")).hasSize(2);
    assertThat(find("\"nul byte\" " + "x".repeat(300))).hasSize(2);
    assertThat(find("word150000")).isEmpty();
  }
}
