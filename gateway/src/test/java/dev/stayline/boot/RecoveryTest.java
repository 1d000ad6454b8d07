package dev.stayline.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.store.Database;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.AccessOperations.ReinstateDevice;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store that has gone back to an earlier state. */
@Tag("slow")
class RecoveryTest {
  @RegisterExtension static final Database DATABASE = new Database();

  @RegisterExtension final Rig rig = new Rig();
  @RegisterExtension final Rig other = new Rig();

  private String codeFor(IssuedToken token) throws IOException {
    return new Web(rig).call("session.list", "{}", Web.bearer(token.token())).code();
  }

  private static List<Event> events(Rig at, String id, long after) {
    return at.call(
            EventOperations.READ,
            Json.MAPPER.readValue(
                "{\"sessionId\":\"%s\",\"after\":%d}".formatted(id, after), ReadEvents.class))
        .events();
  }

  /**
   * Stops the gateway, and leaves its files as a kill would. Another process copies them, so that
   * SQLite keeps its locks.
   */
  private void killThen(String script) throws Exception {
    Rig.sh(
        rig.home.folder(),
        "mkdir ../killed; cp commits ../killed; cp stayline.db stayline.db-wal ../killed");
    rig.stop();
    Rig.sh(rig.home.folder(), "mv ../killed/* .; rmdir ../killed; " + script);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rm stayline.db-wal",
        "head -c 5000 stayline.db-wal > cut; mv cut stayline.db-wal"
      })
  void aLostLogIsNamedAndNothingOldIsTakenForNewAfterRecovering(String damage) throws Exception {
    var revoked = rig.token(Role.OWNER);
    var kept =
        new Guest(rig, rig.remote(revoked), null)
            .call(GatewayOperations.CREATE_TOKEN, new CreateToken("revokes its maker", Role.OWNER));
    String code = rig.call(AccessOperations.CREATE_PAIRING, new CreatePairing(null)).code();
    var talk = rig.talk("v1");
    talk.send("until " + rig.gate());
    String queued = talk.send("only once");
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    rig.restart();
    Files.createFile(rig.gate());
    talk.heard().endOf(queued);
    new Guest(rig, rig.remote(kept), null)
        .call(AccessOperations.REVOKE, new RevokeDevice(revoked.deviceId()));
    String vanished = rig.talk("v1").id();
    List<Event> seen = talk.heard().events();
    Rig.eventually()
        .until(() -> !talk.call("session.search", "'query':'done'").path("hits").isEmpty());
    killThen(damage);

    assertThatThrownBy(rig::gateway)
        .hasMessageContainingAll(
            "stayline.db-wal was lost or cut",
            "of the session " + talk.id(),
            "the whole session " + vanished,
            revoked.deviceId(),
            "stayline recover");
    assertThat(Recovery.accept(rig.home).faults()).isEmpty();
    assertThat(Recovery.accept(rig.home).loss()).as("a second time").isNull();
    rig.gateway();

    assertThat(talk.heard().end.join().getMessage()).contains("were lost");
    var afresh = rig.follow(talk.id());
    assertThat(afresh.ask("goes on")).isEqualTo("goes on");
    EventsLost lost = afresh.heard().first(EventsLost.class);
    assertThat(lost.message()).contains("events %d to".formatted(lost.after() + 1));
    assertThat(events(rig, talk.id(), 0))
        .extracting(Event::seq)
        .doesNotHaveDuplicates()
        .noneMatch(seq -> seq > lost.after() && seq <= seen.size())
        .hasSizeGreaterThan((int) lost.after() + 5);
    assertThat(talk.refusal("session.events", "'after':" + seen.size()))
        .isEqualTo("invalid-params");
    assertThat(talk.call("session.search", "'query':'done'").path("hits")).isEmpty();
    assertThat(rig.received("session/prompt"))
        .filteredOn(prompt -> prompt.toString().contains("only once"))
        .hasSize(1);

    assertThat(
            Rig.refusal(() ->
                rig.call(
                    SessionOperations.CREATE,
                    new CreateSession("v1", rig.folder.toString(), null, null, vanished, null))))
        .hasMessageContaining("which the store has lost");
    assertThat(List.of(codeFor(kept), codeFor(revoked)))
        .containsExactly("suspended", "unauthenticated");
    assertThat(
            new Web(rig).call("pairing.redeem", "{'name':'n','code':'%s'}".formatted(code)).code())
        .isEqualTo("invalid-code");
    assertThat(rig.call(GatewayOperations.DOCTOR, None.NONE).checks())
        .anyMatch(check -> check.health() == Health.WARNING && check.message().contains(vanished));
    rig.call(AccessOperations.REINSTATE, new ReinstateDevice(kept.deviceId()));
    rig.restart();
    assertThat(codeFor(kept)).isEqualTo("200");
    assertThat(Backups.take(rig.home, rig.home.folder().resolve("backup")).verified().faults())
        .isEmpty();
  }

  @Test
  void aKillAPowerCutAndALogThatIsPutBackRaiseNoAlarm() throws Exception {
    var token = rig.token(Role.DRIVER);
    killThen("mv stayline.db-wal ..");
    assertThatThrownBy(rig::gateway).hasMessageContaining("put it back");
    Rig.sh(rig.home.folder(), "mv ../stayline.db-wal .");
    rig.gateway();
    rig.token(Role.DRIVER);
    // What was never synced may be torn, or gone.
    killThen("head -c 300 commits > torn; yes | head -c 700 >> torn; mv torn commits");
    rig.gateway();
    rig.token(Role.DRIVER);
    killThen("rm commits");
    assertThat(codeFor(token)).isEqualTo("200");

    rig.stop();
    Rig.sh(rig.home.folder(), "rm stayline.db format");
    assertThat(codeFor(token)).as("in a home that starts afresh").isEqualTo("unauthenticated");
  }

  @Test
  void oneBackupRestoredTwiceUsesNoNumberTwice() throws Exception {
    String id = rig.talk("v1").id();
    Path backup = rig.home.folder().resolve("backup");
    Backups.take(rig.home, backup);
    Restore.from(backup, other.home, false);
    other.follow(id).ask("in the first copy");
    long cursor = events(other, id, 0).getLast().seq();
    other.stop();
    Gateway.endAgents(other.home);
    Trees.delete(other.home.folder());

    Restore.from(backup, other.home, false);
    other.gateway();
    assertThat(Rig.refusal(() -> events(other, id, cursor)).getMessage()).contains("were lost");
  }

  @Test
  void postgresRestoredByItsOwnToolsIsNoticedByEveryHostAndAcceptedOnce() throws Exception {
    String url = DATABASE.fresh();
    // Either host may run the agent, which needs the files of both.
    String grant = "sandbox.agents.v1.write = ['%s', '%s']\n".formatted(rig.folder, other.folder);
    rig.extraConfig = other.extraConfig = grant + "store.url = '%s'".formatted(url);
    var token = rig.token(Role.DRIVER);
    var talk = other.follow(other.call(SessionOperations.CREATE, other.request("v1")).sessionId());
    Rig runsIt = Trees.children(other.spools()).isEmpty() ? rig : other;
    talk.send("until " + rig.gate());
    String queued = talk.send("only once");
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    Stream.of(rig, other).forEach(Rig::stop);
    DATABASE.sql("CREATE DATABASE earlier TEMPLATE " + url.substring(url.lastIndexOf('/') + 1));
    Stream.of(rig, other).forEach(Rig::gateway);
    Files.createFile(rig.gate());
    talk.heard().endOf(queued);
    Stream.of(rig, other).forEach(Rig::stop);

    rig.extraConfig =
        other.extraConfig =
            grant + "store.url = '%s'".formatted(url.replaceFirst("\\w+$", "earlier"));
    assertThatThrownBy(rig::gateway).hasMessageContaining("gone back to an earlier state");
    assertThatThrownBy(other::gateway).hasMessageContaining("stayline recover");
    Recovery.accept((runsIt == rig ? other : rig).home);
    Stream.of(rig, other).forEach(Rig::gateway);

    assertThat(codeFor(token)).isEqualTo("suspended");
    var afresh = rig.follow(talk.id());
    assertThat(afresh.ask("goes on")).isEqualTo("goes on");
    assertThat(afresh.heard().all(EventsLost.class)).hasSize(1);
    assertThat(afresh.heard().turn(queued))
        .extracting(Event::type)
        .containsExactly("prompt.queued", "prompt.removed");
  }
}
