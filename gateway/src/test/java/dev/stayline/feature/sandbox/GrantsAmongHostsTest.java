package dev.stayline.feature.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.feature.sandbox.SandboxOperations.ChangeGrant;
import dev.stayline.feature.sandbox.SandboxOperations.ReadSandbox;
import dev.stayline.ground.store.Database;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class GrantsAmongHostsTest {
  @RegisterExtension static final Database DATABASE = new Database();
  @RegisterExtension final Rig one = new Rig();
  @RegisterExtension final Rig other = new Rig();
  @TempDir Path outside;

  @Test
  void aGrantThatOneHostTakesHoldsOnAnotherAndThroughARestart() throws Exception {
    String store = "store.url = '%s'\n".formatted(DATABASE.fresh());
    one.extraConfig = store + "host.name = 'one'";
    other.extraConfig = store + "host.name = 'other'";
    one.gateway();
    String id =
        other
            .call(
                SessionOperations.CREATE,
                new CreateSession(
                    "v1",
                    other.folder.toString(),
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    null,
                    "other",
                    null,
                    null,
                    null,
                    null,
                    null))
            .sessionId();
    var talk = one.follow(id);
    // With a file that is there, since an agent's own /tmp may have a folder of that name.
    Files.createFile(outside.resolve("there"));
    String script = "sh test -e %1$s/there && touch %1$s/there".formatted(outside);
    assertThat(talk.ask(script)).isEqualTo("1");

    var forAgent = new ChangeGrant(Grant.Right.WRITE, outside.toString(), null, "v1");
    one.call(SandboxOperations.GRANT, forAgent);
    Rig.eventually()
        .until(() -> other.call(SandboxOperations.GET, new ReadSandbox(id)).grants().size() == 2);
    assertThat(talk.ask(script)).isEqualTo("0");
    one.call(SandboxOperations.REVOKE, forAgent);
    other.restart();
    assertThat(other.follow(id).ask(script)).isEqualTo("1");

    Rig.eventually()
        .ignoreExceptions()
        .until(() ->
            one.call(
                    SandboxOperations.GRANT,
                    new ChangeGrant(Grant.Right.WRITE, outside.toString(), id, null))
                != null);
    assertThat(talk.ask(script)).isEqualTo("0");
    assertThat(talk.ask("history")).isEqualTo("sh,sh,sh,sh,history");
    assertThat(talk.get().sandbox()).isEqualTo(SandboxKind.BUBBLEWRAP);
  }
}
