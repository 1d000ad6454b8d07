package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.store.Database;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.ReinstateDevice;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.VerifyRecord;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.room.record.RoomKey;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

@Tag("slow")
class BackupTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final Rig other = new Rig();

  private Path backup() {
    return rig.home.folder().resolve("a backup");
  }

  private static Map<Path, String> contentOf(Path folder) throws IOException {
    Map<Path, String> all = new HashMap<>();
    try (Stream<Path> paths = Files.walk(folder)) {
      for (Path path : paths.toList()) {
        all.put(
            path,
            Files.getLastModifiedTime(path, LinkOption.NOFOLLOW_LINKS)
                + (Files.isRegularFile(path)
                    ? Arrays.toString(Chain.sha256().digest(Files.readAllBytes(path)))
                    : ""));
      }
    }
    return all;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aBackupTakenUnderLoadRestoresVerifiesAndRunsNothingAgain(boolean shared) throws Exception {
    rig.extraConfig = shared ? "store.url = '%s'".formatted(DATABASE.fresh()) : "";
    var token = rig.token(Role.DRIVER);
    var talk = rig.talk("probe");
    talk.ask("flood 500");
    String room = rig.call(RoomOperations.CREATE, new CreateRoom(null, null)).roomId();
    rig.call(
        RoomOperations.GRANT,
        new GrantAccess(room, RoomKey.generate().publicKey().hex(), null, null, null));
    String running = talk.send("pace 1000000 1");
    String queued = talk.send("queued");
    Rig.eventually().until(() -> talk.heard().turn(running).size() > 20);
    long acknowledged = talk.heard().events().size();

    var taken = Backups.take(rig.home, backup()).verified();
    Rig.eventually().until(() -> talk.heard().events().size() > taken.events());
    assertThat(taken.faults()).isEmpty();
    assertThat(taken.events()).isGreaterThanOrEqualTo(acknowledged);
    assertThat(Restore.from(backup(), other.home, false).verified()).isEqualTo(taken);

    var restored = other.follow(talk.id());
    assertThat(restored.heard().endOf(running).stopReason()).isEqualTo("interrupted");
    assertThat(restored.heard().events().stream().limit(taken.events()).map(Json::tree))
        .containsExactlyElementsOf(
            talk.heard().events().stream().limit(taken.events()).map(Json::tree).toList());
    assertThat(restored.ask("status")).endsWith("prompts 1");
    int soFar = talk.heard().turn(running).size();
    Rig.eventually()
        .alias("the original goes on")
        .until(() -> talk.heard().turn(running).size() > soFar + 20);
    assertThat(restored.heard().turn(queued))
        .extracting(Event::type)
        .containsExactly("prompt.queued", "prompt.removed");
    assertThat(new Web(other).call("session.list", "{}", Web.bearer(token.token())).body())
        .contains("suspended", "restored from a backup");
    other.call(AccessOperations.REINSTATE, new ReinstateDevice(token.deviceId()));
    Rig.eventually()
        .until(() -> !other.call(RoomOperations.SHOW, new ShowRoom(room, null)).room().open());
    assertThat(
            new Guest(other, other.remote(token), null)
                .call(RoomOperations.VERIFY, new VerifyRecord(null, room, null))
                .valid())
        .isTrue();
    assertThat(other.call(ProofOperations.KEY, None.NONE))
        .isEqualTo(rig.call(ProofOperations.KEY, None.NONE));
  }

  @Test
  void anotherDatabaseIsNotBackedUpInTheHomesName() throws Exception {
    rig.extraConfig = "store.url = '%s'".formatted(DATABASE.fresh());
    rig.gateway();
    other.extraConfig = "store.url = '%s'".formatted(DATABASE.fresh());
    other.gateway();
    Files.writeString(rig.home.configFile(), other.extraConfig);
    assertThatThrownBy(() -> Backups.take(rig.home, backup()))
        .hasMessageContaining("is not the database that has this home's sessions");
  }

  @Test
  void anEmptiedDatabaseIsNotBackedUpAndKeepsItsLog() throws Exception {
    Path home = Files.createDirectories(rig.folder.resolve("emptied"));
    Files.writeString(home.resolve("format"), "1\n");
    Files.createFile(home.resolve("stayline.db"));
    Path log = Files.writeString(home.resolve("stayline.db-wal"), "all that is left");
    assertThatThrownBy(() -> Backups.take(new Home(home), backup()))
        .hasMessageContaining("stayline.db is empty");
    assertThat(log).hasContent("all that is left");
  }

  @Test
  void damageIsNamedAndNothingIsRestoredOrOverwritten() throws Exception {
    String id = rig.talk("v1").id();
    rig.follow(id).ask("an honest word");
    Backups.take(rig.home, backup());
    assertThatThrownBy(() -> Backups.take(rig.home, backup()))
        .hasMessageContaining("exists already");
    assertThatThrownBy(() -> Restore.from(backup(), rig.home, false))
        .hasMessageContaining("is not empty");
    assertThatThrownBy(() -> Restore.from(rig.folder, other.home, false))
        .hasMessageContaining("has no backup.json");

    Path database = backup().resolve("stayline.db");
    String sound = Files.readString(database, ISO_8859_1);
    Files.writeString(database, sound.replace("an honest word", "a planted word"), ISO_8859_1);
    assertThatThrownBy(() -> Restore.from(backup(), other.home, true))
        .hasMessageContaining("stayline.db has changed");

    Path manifest = backup().resolve("backup.json");
    ObjectNode tree = Json.MAPPER.readTree(Files.readString(manifest)).asObject();
    tree.withObject("files")
        .put(
            "stayline.db",
            HexFormat.of().formatHex(Chain.sha256().digest(Files.readAllBytes(database))));
    Files.write(manifest, Json.bytes(tree));
    assertThatThrownBy(() -> Restore.from(backup(), other.home, false))
        .hasMessageContaining("The session " + id)
        .hasMessageContaining("--force");
    assertThat(Trees.children(other.home.folder()))
        .containsExactly(other.home.folder().resolve("lock"));
    assertThat(Restore.from(backup(), other.home, true).verified().faults()).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aHomeFromANewerVersionIsRefusedUntouched(boolean byItsStore) throws Exception {
    rig.talk("v1").sleep();
    rig.stop();
    Path file = rig.home.folder().resolve(byItsStore ? "stayline.db" : "format");
    byte[] original = Files.readAllBytes(file);
    Files.write(
        file,
        byItsStore
            ? ByteBuffer.wrap(original.clone()).putInt(60, 99).array()
            : "99\n".getBytes(UTF_8));
    var before = contentOf(rig.home.folder());

    var options = new Gateway.Options(rig.home, rig.home.configFile(), null, List.of(), "");
    assertThatThrownBy(() -> Gateway.start(options))
        .hasMessageContaining("format 99")
        .hasMessageContaining("upgrade Stayline");
    assertThatThrownBy(() -> Backups.take(rig.home, backup()))
        .hasMessageContaining("upgrade Stayline");
    assertThatThrownBy(() -> Gateway.endAgents(rig.home)).hasMessageContaining("upgrade Stayline");
    assertThat(contentOf(rig.home.folder())).isEqualTo(before);
    Files.write(file, original);
  }

  @Test
  void aHomeMovesIntoPostgresInTheMiddleOfATurnAndAnotherHostJoinsIt() throws Exception {
    var token = rig.token(Role.OWNER);
    rig.call(SessionOperations.DELETE, rig.talk("v1").ref());
    String room = rig.call(RoomOperations.CREATE, new CreateRoom(null, null)).roomId();
    var talk = rig.talk("v1");
    talk.ask("before the move");
    String turn = talk.send("until " + rig.gate());
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    rig.stop();
    assertThatThrownBy(() -> StoreCopy.of(rig.home))
        .hasMessageContaining("First name the database");
    rig.extraConfig = other.extraConfig = "store.url = '%s'".formatted(DATABASE.fresh());
    assertThatThrownBy(rig::gateway).hasMessageContaining("stayline store copy");

    var copied = StoreCopy.of(rig.home);
    assertThat(copied.verified())
        .isEqualTo(new StoreCheck.Findings(1, talk.heard().events().size(), 1, List.of()));
    Path old = rig.home.folder().resolve("stayline.db");
    // As if it had been killed just before its end.
    Files.move(Path.of(copied.kept()), old);
    assertThat(StoreCopy.of(rig.home).verified()).isEqualTo(copied.verified());

    Files.createFile(rig.gate());
    rig.gateway();
    assertThat(talk.heard().replyTo(turn)).isEqualTo("waiting done");
    var guest = new Guest(other, other.remote(token), null);
    assertThat(guest.call(RoomOperations.SHOW, new ShowRoom(room, null)).room().open()).isTrue();
    assertThat(
            guest
                .call(SearchOperations.SEARCH, new SearchSessions("move", null, null, null))
                .hits())
        .hasSize(2);
    assertThat(other.talk("v1").ask("a new one")).isEqualTo("a new one");

    rig.stop();
    Files.copy(Path.of(copied.kept()), old);
    assertThatThrownBy(() -> StoreCopy.of(rig.home))
        .hasMessageContaining("Copy into an empty database");
  }
}
