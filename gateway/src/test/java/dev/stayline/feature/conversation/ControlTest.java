package dev.stayline.feature.conversation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.client.Endpoint;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Claim;
import dev.stayline.protocol.operation.ConnectionOperations.Lease;
import dev.stayline.protocol.operation.ConnectionOperations.Participant;
import dev.stayline.protocol.operation.ConnectionOperations.Presence;
import dev.stayline.protocol.operation.ConnectionOperations.ReadPresence;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.ConnectionOperations.Switch;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProcessOperations;
import dev.stayline.protocol.operation.ProcessOperations.StartProcess;
import dev.stayline.protocol.operation.ProcessOperations.WriteLine;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ControlTest {
  @RegisterExtension final Rig rig = new Rig();

  private static SendPrompt prompt(String sessionId) {
    return new SendPrompt(sessionId, "hi", null, null);
  }

  private Presence presence(String sessionId) {
    return rig.call(ConnectionOperations.PRESENCE, new ReadPresence(sessionId, null));
  }

  @Test
  void aSwitchMovesOnlyTheConnectionThatAsked() {
    var first = rig.talk("probe");
    var second = rig.talk("probe");
    var mover = new Guest(rig).attach(first.id());
    var stayer = new Guest(rig).attach(first.id());
    assertThat(mover.refusal(ConnectionOperations.SWITCH, new Switch("nowhere", null, null, null)))
        .isEqualTo("not-found");
    first.ask("before");
    mover.awaitText(EventOperations.APPENDED, "before");

    mover.call(ConnectionOperations.SWITCH, new Switch(second.id(), null, null, null));
    first.ask("left behind");
    second.ask("arrived");

    stayer.awaitText(EventOperations.APPENDED, "left behind");
    mover.awaitText(EventOperations.APPENDED, "arrived");
    assertThat(mover.notifications.toString()).doesNotContain("left behind");
    assertThat(stayer.notifications.toString()).doesNotContain("arrived");
  }

  @Test
  void theLastDriverCannotSwitchAwayFromAnOpenRequestUnlessItInsists() {
    String asking = rig.call(SessionOperations.CREATE, rig.request("probe")).sessionId();
    String other = rig.talk("probe").id();
    var driver = new Guest(rig).attach(asking);
    new Guest(rig).call(EventOperations.ATTACH, new Attach(asking, AttachMode.OBSERVE, null));
    driver.call(TurnOperations.PROMPT, new SendPrompt(asking, "ask", null, null));
    driver.awaitText(EventOperations.APPENDED, "request.opened");
    String requestId =
        driver
            .call(SessionOperations.GET, new SessionRef(asking))
            .pendingRequests()
            .getFirst()
            .requestId();

    var refusal =
        Rig.refusal(
            () -> driver.call(ConnectionOperations.SWITCH, new Switch(other, null, null, null)));
    assertThat(refusal.code()).isEqualTo("prompt-pending");
    assertThat(refusal).hasMessageContaining(requestId);

    var relief = new Guest(rig).attach(asking);
    driver.call(ConnectionOperations.SWITCH, new Switch(other, null, null, null));
    relief.call(ConnectionOperations.SWITCH, new Switch(other, null, null, true));
    assertThat(presence(asking).attached())
        .extracting(Participant::mode)
        .containsExactly(AttachMode.OBSERVE);
  }

  @Test
  void presenceIsFollowedOnEveryDoorAndACloseReleasesItsBindingOnce() {
    String id = rig.call(SessionOperations.CREATE, rig.request("probe")).sessionId();
    var watcher = new Guest(rig).attach(id);
    watcher.call(ConnectionOperations.PRESENCE, new ReadPresence(id, true));
    var editor = AcpClient.connect(rig, "probe", Role.DRIVER);
    editor.load(id);
    watcher.awaitText(ConnectionOperations.PRESENCE_CHANGED, "\"door\":\"acp\"");

    editor.close();

    Rig.eventually().until(() -> watcher.told(ConnectionOperations.PRESENCE_CHANGED).size() == 2);
    watcher.call(GatewayOperations.PING, None.NONE);
    assertThat(watcher.told(ConnectionOperations.PRESENCE_CHANGED))
        .extracting(change -> change.path("attached").size())
        .containsExactly(2, 1);
  }

  @Test
  void aLeaseKeepsOutOtherWritersUntilItIsReleasedTakenOrOver() {
    String id = rig.talk("probe").id();
    var holder = new Guest(rig, rig.remote(rig.token(Role.DRIVER)), null).attach(id);
    var other = new Guest(rig).attach(id);
    var editor = AcpClient.connect(rig, "probe", Role.DRIVER);
    editor.load(id);
    Lease lease = holder.call(ConnectionOperations.CLAIM, new Claim(id, 3600, null));

    holder.call(TurnOperations.PROMPT, prompt(id));
    assertThat(other.refusal(TurnOperations.PROMPT, prompt(id))).isEqualTo("not-owned");
    assertThat(other.refusal(ConnectionOperations.CLAIM, new Claim(id, null, null)))
        .isEqualTo("not-owned");
    assertThat(other.refusal(ConnectionOperations.RELEASE, new SessionRef(id)))
        .isEqualTo("not-owned");
    assertThat(editor.prompt(id, "hi").join().at("/error/data/code").stringValue())
        .isEqualTo("not-owned");
    assertThat(holder.call(ConnectionOperations.CLAIM, new Claim(id, 3600, null)).generation())
        .isEqualTo(lease.generation());

    assertThat(other.call(ConnectionOperations.CLAIM, new Claim(id, 3600, true)).generation())
        .isGreaterThan(lease.generation());
    assertThat(holder.refusal(ConnectionOperations.CLAIM, new Claim(id, null, true)))
        .isEqualTo("forbidden");
    other.call(ConnectionOperations.RELEASE, new SessionRef(id));
    holder.call(ConnectionOperations.CLAIM, new Claim(id, 1, null));
    Rig.eventually().until(() -> presence(id).lease() == null);
    other.call(TurnOperations.PROMPT, prompt(id));

    other.call(ConnectionOperations.CLAIM, new Claim(id, 3600, null));
    other.call(SessionOperations.CLOSE, new SessionRef(id));
    assertThat(presence(id).lease()).isNull();
  }

  @Test
  void onlyAnExactProofTakesOverLeasesAndProcessesAndTheOldConnectionIsFencedOff() {
    String id = rig.talk("probe").id();
    var endpoint = rig.remote(rig.token(Role.OWNER));
    var old = new Guest(rig, endpoint, null).attach(id);
    old.call(ConnectionOperations.CLAIM, new Claim(id, 3600, null));
    old.call(ProcessOperations.START, new StartProcess("p", "cat", "/", "window", null));
    var write = new WriteLine("p", "line", "window", null);
    Resume proof = old.connection.welcome().resume();

    for (var impostor :
        List.of(
            new Guest(
                rig,
                endpoint,
                new Resume(
                    "other", proof.generation(), proof.bootId(), proof.capabilityGeneration())),
            new Guest(
                rig,
                endpoint,
                new Resume(proof.connectionId(), 2, proof.bootId(), proof.capabilityGeneration())),
            new Guest(
                rig,
                endpoint,
                new Resume(
                    proof.connectionId(),
                    proof.generation(),
                    "other",
                    proof.capabilityGeneration())),
            new Guest(
                rig,
                endpoint,
                new Resume(proof.connectionId(), proof.generation(), proof.bootId(), 99)),
            new Guest(rig, new Endpoint.Local(rig.home), proof))) {
      assertThat(impostor.connection.welcome().resumed()).isFalse();
      assertThat(
              List.of(
                  impostor.refusal(TurnOperations.PROMPT, prompt(id)),
                  impostor.refusal(ProcessOperations.WRITE, write)))
          .containsOnly("not-owned");
    }
    old.call(ProcessOperations.WRITE, write);

    var heir = new Guest(rig, endpoint, proof);

    assertThat(heir.connection.welcome())
        .matches(welcome -> welcome.resumed() && welcome.generation() == 2);
    heir.call(TurnOperations.PROMPT, prompt(id));
    heir.call(ProcessOperations.WRITE, write);
    assertThat(old.connection.lost().join()).hasMessageContaining("taken-over");
    assertThat(new Guest(rig, endpoint, proof).connection.welcome().resumed())
        .as("a proof works once")
        .isFalse();
  }

  @Test
  void theReconnectingClientKeepsItsProcessesThroughALostConnection() {
    rig.limits("client_message = '1KiB'");
    rig.call(ProcessOperations.START, new StartProcess("p", "cat", "/", null, null));
    assertThat(
            Rig.refusal(() ->
                    rig.call(
                        ProcessOperations.WRITE, new WriteLine("p", "x".repeat(2000), null, null)))
                .code())
        .isEqualTo("too-large");
    Rig.eventually()
        .ignoreExceptions()
        .until(() ->
            rig.call(ProcessOperations.WRITE, new WriteLine("p", "mine", null, "once")) != null);
  }
}
