package dev.stayline.feature.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.client.StaylineClient;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Named;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.SessionOperations;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ProfileTest {
  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aProfileWithAGreatManyRulesIsRefusedInWords() {
    var profile = Json.object().put("name", "many").put("agent", "v1");
    IntStream.range(0, 201)
        .forEach(_ -> profile.withArrayProperty("rules").addObject().put("action", "deny"));

    assertThat(Rig.refusal(() -> rig.client().call("profile.set", profile).join()))
        .hasMessageContaining("at most 200 rules");
  }

  @Test
  void aProfileBringsItsModelInstructionsServersAndRules() throws IOException {
    rig.extraConfig =
        """
        [profiles.careful]
        agent = "v1"
        model = "large"
        instructions = "settings"
        mcp_servers.docs = { command = ["docs-server", "--quiet"], env = { TOKEN = "hush" } }
        policy = [{ action = "deny", kind = "edit" }]
        """;
    var driver = rig.own(StaylineClient.connect(rig.remote(rig.token(Role.DRIVER))));
    var talk =
        rig.follow(
            driver.call(SessionOperations.CREATE, rig.request("careful")).join().sessionId());
    assertThat(talk.ask("first")).isEqualTo("settings\n\nfirst");
    assertThat(talk.ask("settings")).isEqualTo("ask large false");
    assertThat(talk.ask("ask")).contains("\"optionId\":\"stop\"");
    assertThat(rig.received("session/new").getFirst().at("/params/mcpServers/0"))
        .hasToString(
            "{\"name\":\"docs\",\"command\":\"docs-server\",\"args\":[\"--quiet\"],\"env\":[{\"name\":\"TOKEN\",\"value\":\"hush\"}]}");
    assertThat(Json.tree(rig.call(ProviderOperations.PROFILES, None.NONE)).toString())
        .contains("docs")
        .doesNotContain("hush");
    assertThat(
            AcpClient.connect(rig, "careful", Role.DRIVER)
                .initialized
                .at("/agentInfo/name")
                .stringValue())
        .isEqualTo("quirks");
    assertThat(
            Rig.refusal(() -> rig.call(ProviderOperations.REMOVE_PROFILE, new Named("careful")))
                .getMessage())
        .contains("stayline.toml");
  }

  @Test
  void aProfileThatCannotWorkSaysWhyAndStopsNothingElse() {
    rig.extraConfig =
        """
        providers.keyless = { api = "anthropic", base_url = "http://127.0.0.1:1", api_key_env = "STAYLINE_TEST_UNSET" }
        profiles.no-key = { agent = "v1", provider = "keyless" }
        profiles.no-provider = { agent = "v1", provider = "nobody" }
        profiles.no-agent = { agent = "nobody" }
        profiles.no-model = { agent = "v1", model = "huge" }
        profiles.wrong-api = { agent = "codex", provider = "keyless" }
        """;
    Map.of(
            "no-key",
            "STAYLINE_TEST_UNSET is missing",
            "no-provider",
            "no provider named 'nobody'",
            "no-agent",
            "names the agent 'nobody'",
            "no-model",
            "small, large",
            "wrong-api",
            "codex speaks openai-responses")
        .forEach((profile, cause) ->
            assertThat(Rig.refusal(() -> rig.talk(profile)).getMessage()).contains(cause));
    assertThat(rig.call(GatewayOperations.DOCTOR, None.NONE).checks())
        .filteredOn(check -> check.health() == Health.FAILED)
        .extracting(Check::name)
        .contains("provider:keyless", "agent:no-provider", "agent:no-agent", "agent:wrong-api");
    assertThat(rig.talk("v1").ask("fine")).isEqualTo("fine");
  }

  @Test
  void aKeyFileInARepositoryIsInNoReadDiffOrCommit() throws Exception {
    rig.extraConfig =
        "providers.p = { api = 'gemini', base_url = 'http://127.0.0.1:1', api_key_file = '../repo/key' }";
    var talk =
        rig.talkIn(
            "repo", "repo; echo a > a; save; echo b > a; echo sk-in-a-file-0123456789 > key");
    talk.ask("sh echo sk-in-a-file-next-0123456789 > key; echo c > a");
    assertThat(talk.refusal("workspace.read", "'path':'key'")).isEqualTo("outside-workspace");
    for (String operation : List.of("git.diff", "session.diff")) {
      assertThat(talk.call(operation, "").toString()).contains("+c").doesNotContain("sk-in");
    }
    talk.call("git.commit", "'message':'all'");
    assertThat(Rig.sh(talk.cwd(), "git ls-files")).isEqualTo("a\n");
  }

  @Test
  void aSavedProfileLastsUntilItIsRemoved() {
    rig.call(
        ProviderOperations.SET_PROFILE,
        new Profile("saved", "v1", null, "large", null, null, null, null, null, null, null));
    rig.restart();
    assertThat(rig.talk("saved").ask("settings")).isEqualTo("ask large false");
    rig.call(ProviderOperations.REMOVE_PROFILE, new Named("saved"));
    assertThat(Rig.refusal(() -> rig.talk("saved")).code()).isEqualTo("not-found");
  }
}
