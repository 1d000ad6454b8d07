package dev.stayline.feature.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.DeviceRule;
import dev.stayline.protocol.operation.AccessOperations.ListDevices;
import dev.stayline.protocol.operation.AccessOperations.Revocation;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.AccessOperations.RevokedPrompt;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.RuleList;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.protocol.operation.SessionDetail;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class RevocationTest {
  @RegisterExtension final Rig rig = new Rig();

  private JsonNode as(String token, String operation, String params) throws IOException {
    var reply = new Web(rig).call(operation, params, Web.bearer(token));
    assertThat(reply.status()).as(reply.body()).isEqualTo(200);
    return Json.MAPPER.readTree(reply.body());
  }

  private String tokenBy(String maker, String name) throws IOException {
    return as(maker, "token.create", "{'name':'%s'}".formatted(name)).path("token").stringValue();
  }

  private List<String> activeNames() {
    return rig.call(AccessOperations.DEVICES, new ListDevices(false)).devices().stream()
        .map(DeviceInfo::name)
        .toList();
  }

  private static List<String> texts(RuleList list) {
    return list.rules().stream().map(placed -> placed.rule().toString()).toList();
  }

  @Test
  void aDeviceTakesItsDescendantsPromptsAndAllowRulesAndTheListComesFirst() throws Exception {
    var laptop = rig.token(Role.OWNER);
    String child = tokenBy(laptop.token(), "child");
    var busy = rig.talk("v1");
    var asleep = rig.talk("v1");
    as(child, "share.create", "{'sessionId':'%s'}".formatted(busy.id()));
    as(child, "pairing.create", "{}");
    busy.send("until " + rig.gate());
    as(
        child,
        "session.prompt",
        "{'sessionId':'%s','text':'theirs','submissionId':'theirs'}".formatted(busy.id()));
    String ours = busy.send("ours");
    asleep.call("session.policy.set", "'rules':[{'action':'allow','command':'ls'}]");
    as(
        child,
        "session.policy.set",
        "{'sessionId':'%s','rules':[{'action':'allow','command':'ls'},{'action':'allow','kind':'edit'}]}"
            .formatted(asleep.id()));
    asleep.sleep();
    as(
        laptop.token(),
        "policy.set",
        "{'rules':[{'action':'deny','command':'rm'},{'action':'allow'}]}");
    rig.call(
        PolicyOperations.SET,
        new SetRules(
            List.of(
                new Rule(Rule.Action.DENY, null, null, "rm"),
                new Rule(Rule.Action.ALLOW, null, null, null),
                new Rule(Rule.Action.ALLOW, "read", null, null)),
            null));

    Revocation planned =
        rig.call(AccessOperations.REVOKE, new RevokeDevice(laptop.deviceId(), true));
    assertThat(planned.devices()).extracting(DeviceInfo::name).containsExactly("child", "guest");
    assertThat(planned.pairingCodes()).isOne();
    assertThat(planned.prompts()).containsExactly(new RevokedPrompt(busy.id(), "theirs", "theirs"));
    assertThat(planned.rules())
        .extracting(DeviceRule::sessionId, each -> each.rule().toString())
        .containsExactly(tuple(null, "allow everything"), tuple(asleep.id(), "allow edit"));
    assertThat(planned.keptRules())
        .extracting(each -> each.rule().toString())
        .containsExactly("deny `rm`");
    assertThat(activeNames()).hasSize(3);

    assertThat(rig.call(AccessOperations.REVOKE, new RevokeDevice(laptop.deviceId())))
        .isEqualTo(planned);
    assertThat(activeNames()).isEmpty();
    assertThat(texts(rig.call(PolicyOperations.GET, None.NONE)))
        .containsExactly("deny `rm`", "allow read");
    assertThat(texts(rig.call(PolicyOperations.GET_FOR_SESSION, asleep.ref())))
        .containsExactly("allow `ls`");
    assertThat(busy.get().queue())
        .extracting(SessionDetail.QueuedPrompt::submissionId)
        .containsExactly(ours);

    asleep.call("session.policy.set", "'rules':[{'action':'allow','kind':'edit'}]");
    rig.restart();
    assertThat(texts(rig.call(PolicyOperations.GET_FOR_SESSION, asleep.ref())))
        .as("added again by another")
        .containsExactly("allow edit");
  }

  @Test
  void aKillAfterTheFirstCommitLetsNoPromptOrRuleOfTheDeviceAct() throws Exception {
    var device = rig.token(Role.OWNER);
    var talk = rig.talk("v1");
    var waking = rig.talkInBackground("silent");
    talk.send("until " + rig.gate());
    for (var each : List.of(talk, waking)) {
      as(
          device.token(),
          "session.prompt",
          "{'sessionId':'%s','text':'theirs','submissionId':'theirs'}".formatted(each.id()));
    }
    as(
        device.token(),
        "session.policy.set",
        "{'sessionId':'%s','rules':[{'action':'allow'}]}".formatted(talk.id()));
    as(device.token(), "policy.set", "{'rules':[{'action':'allow'}]}");
    talk.send("ask");
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    rig.stop();
    try (var store = new SqliteStore(rig.home.path(HomeEntry.DATABASE))) {
      store.commit(List.of(new Write.RevokeDevice(device.deviceId(), Instant.now(), null)));
    }
    Files.createFile(rig.gate());
    rig.gateway();

    talk.reach(SessionState.REQUIRES_ACTION);
    assertThat(waking.heard().endOf("theirs").stopReason()).isEqualTo("cancelled");
    assertThat(rig.received("session/prompt"))
        .noneMatch(prompt -> prompt.toString().contains("theirs"));
    Rig.eventually().until(() -> rig.call(PolicyOperations.GET, None.NONE).rules().isEmpty());
  }

  @Test
  void otherRulesAnswerWhatWasAskedWhileTheGatewayWasAway() throws Exception {
    rig.call(AccessOperations.REVOKE, new RevokeDevice(rig.token(Role.OWNER).deviceId()));
    rig.call(
        PolicyOperations.SET,
        new SetRules(List.of(new Rule(Rule.Action.ALLOW, null, null, null)), null));
    var talk = rig.talk("v1");
    talk.send("until " + rig.gate());
    String asks = talk.send("ask");
    Rig.eventually().until(() -> talk.heard().text().endsWith("waiting"));
    rig.stop();
    Files.createFile(rig.gate());
    rig.gateway();
    assertThat(talk.heard().replyTo(asks)).contains("go");
  }

  @Test
  void signingOutEndsOneTokenAndWhoeverRevokesIsSpared() throws Exception {
    var browser = rig.token(Role.OWNER);
    String phone = tokenBy(browser.token(), "phone");
    tokenBy(browser.token(), "tablet");
    tokenBy(phone, "watch");
    as(browser.token(), "policy.set", "{'rules':[{'action':'allow'}]}");
    as(browser.token(), "device.leave", "{}");
    rig.restart();
    assertThat(activeNames()).containsExactlyInAnyOrder("phone", "tablet", "watch");
    assertThat(rig.call(PolicyOperations.GET, None.NONE).rules()).hasSize(1);

    as(phone, "device.revoke", "{'deviceId':'%s'}".formatted(browser.deviceId()));
    rig.restart();
    assertThat(activeNames()).containsExactlyInAnyOrder("phone", "watch");
    assertThat(rig.call(PolicyOperations.GET, None.NONE).rules()).isEmpty();
  }
}
