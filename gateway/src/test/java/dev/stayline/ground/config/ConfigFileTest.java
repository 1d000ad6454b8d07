package dev.stayline.ground.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Features;
import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.feature.notify.NotifySettings;
import dev.stayline.feature.room.RoomSettings;
import dev.stayline.feature.workspace.WorkspaceSettings;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
  private static final String CLEAN =
      """
      # Agents
      [agents.probe]
      command = ["node", "probé.mjs"]
      env = { NAME = "value" }

      [limits]
      sleep_after = "2h"
      queued_prompts = 5
      agent_line = "1MiB"
      """;

  @TempDir Path folder;

  private Config read(byte[] bytes) throws Exception {
    return Features.readConfig(Files.write(folder.resolve("stayline.toml"), bytes));
  }

  @Test
  void aGreatManyRulesAreRefusedInWords(@TempDir Path scratch) throws Exception {
    Path file = scratch.resolve("many.toml");
    Files.writeString(file, "[[policy]]\naction = 'deny'\n".repeat(1001));
    assertThatThrownBy(() -> Features.readConfig(file))
        .hasMessageContaining("1001 rules, and may have at most 1000");
    Files.writeString(file, "[[profiles.p.policy]]\naction = 'deny'\n".repeat(201));
    assertThatThrownBy(() -> Features.readConfig(file))
        .hasMessageContaining("201 rules, and may have at most 200");
  }

  @Test
  void readsAgentsAndLimits() throws Exception {
    Config config = read(CLEAN.getBytes(UTF_8));
    assertThat(config.agents())
        .containsExactly(
            new Config.Agent("probe", List.of("node", "probé.mjs"), Map.of("NAME", "value")));
    assertThat(config.limits())
        .isEqualTo(
            Limits.STANDARD
                .with(Limit.SLEEP_AFTER, 7_200_000)
                .with(Limit.QUEUED_PROMPTS, 5)
                .with(Limit.AGENT_LINE, 1 << 20));
  }

  @Test
  void aDatabasesUrlIsReadAndItsPasswordIsNeverShown() throws Exception {
    var settings =
        StoreSettings.parse("postgresql://me:p%40s+s@[::1]:5433,db2/work?sslmode=verify-full")
            .orElseThrow();
    assertThat(settings.properties())
        .isEqualTo(Map.of("user", "me", "password", "p@s+s", "sslmode", "verify-full"));
    assertThat(settings).hasToString("PostgreSQL at [::1]:5433,db2/work");

    for (String url :
        List.of(
            "postgresql://me:hunter2@x@host/db",
            "postgresql://me:hunter2%zz@host/db",
            "mysql://me:hunter2@host/db",
            "postgresql://me:hunter2@host")) {
      Path file = Files.writeString(folder.resolve("store.toml"), "[store]\nurl = '" + url + "'");
      assertThatThrownBy(() -> Features.readConfig(file))
          .hasMessageContaining(":2: store.url")
          .hasMessageNotContaining("hunter2");
    }
  }

  @Test
  void aMissingFileGivesTheDefaults() throws Exception {
    Config config = Features.readConfig(folder.resolve("none.toml"));
    assertThat(config)
        .isEqualTo(
            new Config(
                List.of(),
                new ModelConfig(List.of(), List.of()),
                Prices.NONE,
                Network.STANDARD,
                List.of(),
                SandboxSettings.STANDARD,
                null,
                LogSettings.STANDARD,
                Limits.STANDARD,
                config.features()));
    assertThat(config.features().values())
        .contains(
            new WorkspaceSettings(null, List.of(), null),
            new NotifySettings(List.of(), List.of(), null),
            new RoomSettings(null, true),
            new HostSettings(null, null, null));
  }

  @ParameterizedTest
  @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
  void aByteOrderMarkAndCrlfReadLikeACleanFile(String charset) throws Exception {
    assertThat(read(("\uFEFF" + CLEAN.replace("\n", "\r\n")).getBytes(Charset.forName(charset))))
        .isEqualTo(read(CLEAN.getBytes(UTF_8)));
  }

  @Test
  void anotherEncodingIsRefusedWithItsLine() {
    assertThatThrownBy(() -> read(CLEAN.getBytes(StandardCharsets.ISO_8859_1)))
        .hasMessageContaining("stayline.toml:3: this line is not UTF-8");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
              [agents.a]~comand = ["x"]                   | :2: agents.a.comand: unknown key; the keys here are command, env
              ~[agents.a]~env = {}                        | :2: agents.a: needs a command
              [agents.a]~command = "x --acp"              | :2: agents.a.command: must be a list of strings
              [agents.a]~command = []                     | :2: agents.a.command: must be a list
              [agents.a]~command = ["x"]~env = { N = 1 }  | :3: agents.a.env.N: must be a string
              [agents."a b"]~command = ["x"]              | :1: agents."a b": an agent's name is
              [modules.session]~command = ["x"]           | :1: modules.session: a module's name is
              [modules.presence]~command = ["x"]          | :1: modules.presence: a module's name is
          [modules.m]~command = ["x"]~role = "root"   | :3: modules.m.role: must be
          [[policy]]~action = "allow"~comand = "ls"   | :3: policy.comand: unknown key
          [[policy]]~action = "ask"~~[[policy]]~kind = "edit" | :4: policy: needs an action
          [[policy]]~action = "deny"~kind = "write"   | :3: policy.kind: must be one of "read"
          [policy]~action = "allow"                   | :1: policy: is a list
          [workspace]~roots = ["src"]                 | :2: workspace.roots: must be a list of folders
          [network]~trusted_proxies = ["nginx"]       | :2: network.trusted_proxies: must be a list of addresses
          [network]~public_url = "example.org"        | :2: network.public_url: must be a URL
          [network]~tls_key = "k.pem"                 | :1: network: tls_certificate and tls_key go together
          agents = 3                                  | :1: agents: must be a table
              ~~[agent.a]                                 | :3: agent: unknown key
              [limits]~sleep_after = 30                   | :2: limits.sleep_after: must be a time
              [limits]~heartbeat_every = "5m"             | :1: limits: drop_silent_after must be longer
              [agents.a]~command = ["x"]~command = ["y"]  | :3: command:
              [agents.a]~command = [“x”]                  | :2: command: Unexpected LEFT DOUBLE QUOTATION MARK
          [agents.a]~env = { KEY = hunter2 }          | :2: env: Unexpected
          """)
  void anErrorNamesTheFileTheLineAndTheKey(String text, String expected) {
    assertThatThrownBy(() -> read(text.replace('~', '\n').getBytes(UTF_8)))
        .isInstanceOf(ConfigException.class)
        .hasMessageStartingWith(folder.resolve("stayline.toml") + expected)
        .hasMessageNotContaining("hunter2");
  }
}
