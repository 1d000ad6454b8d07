package dev.stayline.feature.notify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.boot.StandIn;
import dev.stayline.boot.Web;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class NotificationTest {
  @RegisterExtension final Rig rig = new Rig();
  private StandIn outside;

  @BeforeEach
  void listen() throws IOException {
    outside = rig.own(new StandIn());
  }

  private void webhook(String format) {
    rig.extraConfig =
        "notify.webhook = [{ url = '%s/hook', format = '%s', token = 't' }]\nnetwork.public_url = 'https://desk.example.org'"
            .formatted(outside.origin(), format);
  }

  private void leave(Rig.Talk talk) {
    talk.call("session.attend", "'present':false");
  }

  private JsonNode nextNotice() throws InterruptedException {
    return Json.MAPPER.readTree(outside.posts.take().body());
  }

  @Test
  void onlyRecentHumanActivityHoldsANoticeBackAndAnIdleConnectionDoesNot() throws Exception {
    webhook("json");
    rig.limits("present_for = '1h'");
    var attended = rig.talk("probe");
    attended.ask("read at once");
    attended.reach(SessionState.IDLE);
    attended.call("session.seen", "");
    leave(attended);
    attended.send("ask");
    attended.reach(SessionState.REQUIRES_ACTION);

    var left = rig.talk("v1");
    left.send("until " + rig.gate());
    leave(left);
    Files.createFile(rig.gate());
    assertThat(nextNotice().toString())
        .as("though a driver is attached, and ahead of the other session's")
        .contains(left.id(), "has ended its turn");

    leave(attended);
    assertThat(nextNotice().path("url").stringValue())
        .isEqualTo(
            "https://desk.example.org/#/s/%s/chat/%s"
                .formatted(attended.id(), attended.get().pendingRequests().getFirst().requestId()));
  }

  @Test
  void presenceLapsesAndATurnThatEndedWithNoGatewayIsStillTold() throws Exception {
    webhook("json");
    rig.limits("present_for = '200ms'");
    rig.talk("probe").send("ask");
    assertThat(nextNotice().path("body").stringValue()).isEqualTo("probe asks: Edit notes.txt");

    var talk = rig.talk("v1");
    talk.send("until " + rig.gate());
    talk.reach(SessionState.RUNNING);
    rig.stop();
    Files.createFile(rig.gate());
    rig.gateway();
    assertThat(nextNotice().path("sessionId").stringValue()).isEqualTo(talk.id());
  }

  @Test
  void whatIsHeldBackOrRefusedOutlivesARestartAndIsSentOnce() throws Exception {
    webhook("json");
    rig.limits("present_for = '1h'");
    outside.usualStatus = 503;
    var refused = rig.talk("v1");
    refused.ask("hello");
    leave(refused);
    assertThat(nextNotice().path("sessionId").stringValue()).isEqualTo(refused.id());
    var held = rig.talk("probe");
    held.send("ask");
    held.reach(SessionState.REQUIRES_ACTION);

    rig.stop();
    outside.posts.clear();
    outside.usualStatus = 200;
    rig.gateway();
    assertThat(List.of(nextNotice(), nextNotice()))
        .extracting(notice -> notice.path("sessionId").stringValue())
        .containsExactlyInAnyOrder(refused.id(), held.id());

    rig.restart();
    refused.send("ask");
    leave(refused);
    assertThat(nextNotice().path("body").stringValue()).startsWith("v1 asks");
    assertThat(outside.posts).isEmpty();
  }

  @Test
  void eachOpenRequestAndEachFailureIsAnnouncedOnOneLine() throws Exception {
    Path agent =
        Files.writeString(
            rig.folder.resolve("two.mjs"),
            """
            import { createInterface } from 'node:readline';
            const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
            for await (const line of createInterface({ input: process.stdin })) {
              const { id, method, params } = JSON.parse(line);
              if (method === 'initialize') send({ id, result: { protocolVersion: 1 } });
              if (method === 'session/new') send({ id, result: { sessionId: 's' } });
              if (method !== 'session/prompt') continue;
              if (params.prompt[0].text === 'fail') send({ id, error: { code: -32603, message: 'no\\n\\x1b[31mcredit' } });
              else for (const title of ['first', 'second']) send({ id: title, method: 'session/request_permission',
                params: { sessionId: 's', toolCall: { toolCallId: title, title }, options: [{ optionId: 'y', name: 'Yes', kind: 'allow_once' }] } });
            }
            """);
    webhook("json");
    rig.extraConfig += "\nagents.two.command = ['node', '%s']".formatted(agent);
    rig.limits("present_for = '1h'");
    var talk = rig.talk("two");
    talk.send("fail");
    talk.send("ask");
    Rig.eventually().until(() -> talk.get().pendingRequests().size() == 2);
    leave(talk);

    assertThat(nextNotice().path("body").stringValue())
        .startsWith("two failed: ")
        .contains("no credit");
    assertThat(nextNotice().path("body").stringValue()).isEqualTo("two asks: first");
    assertThat(nextNotice().path("body").stringValue()).isEqualTo("two asks: second");
  }

  @Test
  void anUpgradedHomeDoesNotAnnounceItsHistory() throws Exception {
    rig.limits("present_for = '1ms'");
    var talk = rig.talk("v1");
    talk.ask("before the upgrade");
    rig.stop();
    try (var database =
            DriverManager.getConnection("jdbc:sqlite:" + rig.home.folder().resolve("stayline.db"));
        var sql = database.createStatement()) {
      sql.executeUpdate(
          """
          DROP TABLE usage; DROP TABLE schedules; DROP TABLE races; ALTER TABLE sessions DROP standing;
          ALTER TABLE events DROP size; ALTER TABLE events DROP base; ALTER TABLE sessions DROP packed_seq;
          DROP TABLE review_items; ALTER TABLE sessions DROP archived;
          DROP TABLE commits; DROP TABLE notices; DROP INDEX rule_changes; ALTER TABLE sessions DROP announced_seq;
          ALTER TABLE devices DROP suspended; ALTER TABLE devices DROP disowned; ALTER TABLE sessions DROP progress; PRAGMA user_version = 3
          """);
    }
    Files.delete(rig.home.path(HomeEntry.COMMITS));
    webhook("json");
    rig.gateway();
    rig.talk("probe").send("ask");
    assertThat(nextNotice().path("body").stringValue()).startsWith("probe asks");
    assertThat(outside.posts).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "https://localhost:7829",
        "https://desk.local",
        "mailto:me@localhost",
        "mailto:me@Desk.LOCAL",
        "https://192.168.1.2",
        "https://[::1]",
        "https://desk"
      })
  void aLocalAddressIsNoContact(String contact) {
    assertThat(NotifySettings.isLocal(contact)).isTrue();
    assertThat(NotifySettings.isLocal("https://local.example.org/x")).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ntfy", "slack"})
  void aWebhookGetsTextAsTextAndIsTriedAgain(String format) throws Exception {
    webhook(format);
    rig.limits("present_for = '1ms'");
    outside.statuses.add(503);
    var talk = rig.talk("v1");
    talk.call("session.rename", "'title':'é <!channel>\\r\\nX: y'");
    talk.send("ask");

    String first = outside.posts.take().body();
    var post = outside.posts.take();
    assertThat(post.body())
        .isEqualTo(first)
        .contains("v1 asks: Edit a")
        .doesNotContain("<!channel>");
    assertThat(post.headers().getFirst("Authorization")).isEqualTo("Bearer t");
    if (format.equals("ntfy")) {
      assertThat(
              Base64.getDecoder()
                  .decode(
                      post.headers().getFirst("Title").replaceAll("^=\\?UTF-8\\?B\\?|\\?=$", "")))
          .asString(UTF_8)
          .isEqualTo("é <!channel> X: y");
    } else {
      assertThat(post.body()).contains("é &lt;!channel&gt;");
    }
  }

  @Test
  void aSubscriptionIsForAKnownServiceOnlyAndEndsWithItsDeviceOrWhenItIsGone() throws Exception {
    rig.extraConfig = "notify.push_origins = ['%s']".formatted(outside.origin());
    rig.limits("present_for = '1ms'");
    var web = new Web(rig);
    var revoked = rig.token(Role.DRIVER);
    String kept = Web.bearer(rig.token(Role.DRIVER).token());
    var stranger = rig.own(new StandIn());
    String subscription = "{'endpoint':'%s'," + StandIn.BROWSER_KEYS + "}";

    assertThat(
            web.call("push.subscribe", subscription.formatted(stranger.origin() + "/x"), kept)
                .code())
        .isEqualTo("invalid-params");
    assertThat(
            web.call(
                    "push.subscribe",
                    subscription.formatted(outside.origin()).replace("BCVx", "BCVy"),
                    kept)
                .code())
        .isEqualTo("invalid-params");
    assertThat(
            web.call(
                    "push.subscribe",
                    subscription.formatted(outside.origin() + "/revoked"),
                    Web.bearer(revoked.token()))
                .code())
        .isEqualTo("200");
    web.call("push.subscribe", subscription.formatted(outside.origin() + "/kept"), kept);
    rig.call(AccessOperations.REVOKE, new RevokeDevice(revoked.deviceId()));
    rig.restart();
    rig.talk("probe").send("ask");

    var post = outside.posts.take();
    assertThat(post.path()).isEqualTo("/kept");
    assertThat(post.body()).doesNotContain("notes.txt");
    outside.statuses.add(403);
    outside.reply = "{\"reason\":\"BadJwtToken\"}";
    assertThat(web.call("push.test", "{}", kept).body()).contains("403 (BadJwtToken)");
    outside.posts.take();
    outside.statuses.add(410);
    assertThat(
            List.of(
                web.call("push.test", "{}", kept).code(), web.call("push.test", "{}", kept).code()))
        .containsExactly("unreachable", "not-found");
    assertThat(outside.posts).extracting(StandIn.Post::path).containsExactly("/kept");
  }

  @Test
  void aNoticeHoldsNoLinkThatOnlyThisMachineCouldFollow() throws Exception {
    rig.extraConfig =
        "notify.webhook = [{ url = '%s/hook', format = 'json', token = 't' }]"
            .formatted(outside.origin());
    rig.limits("present_for = '1ms'");
    rig.talk("probe").send("ask");
    assertThat(nextNotice().toString()).contains("probe asks").doesNotContain("127.0.0.1");
  }
}
