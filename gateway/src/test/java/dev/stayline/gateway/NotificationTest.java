package dev.stayline.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import java.io.IOException;
import java.nio.file.Files;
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
        "notify.webhook = [{ url = '%s/hook', format = '%s', token = 't' }]"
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
            "%s/#/s/%s/chat/%s"
                .formatted(
                    rig.gateway().url(),
                    attended.id(),
                    attended.get().pendingRequests().getFirst().requestId()));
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
    outside.statuses.add(410);
    assertThat(
            List.of(
                web.call("push.test", "{}", kept).code(), web.call("push.test", "{}", kept).code()))
        .containsExactly("unreachable", "not-found");
    assertThat(outside.posts).extracting(StandIn.Post::path).containsExactly("/kept");
  }
}
