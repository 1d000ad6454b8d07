package dev.stayline.feature.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Backups;
import dev.stayline.boot.Gateway;
import dev.stayline.boot.Restore;
import dev.stayline.boot.Rig;
import dev.stayline.boot.StandIn;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.store.Database;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

@Tag("slow")
class SavedProvidersTest {
  @RegisterExtension static final Database DATABASE = new Database();

  private static final String PROFILE =
      "{'name':'careful','agent':'v1','mcpServers':[{'name':'docs','command':'docs','args':['hush-hush'],'env':[]}]}";

  @RegisterExtension final Rig one = new Rig();
  @RegisterExtension final Rig other = new Rig();

  private StandIn model;

  @BeforeEach
  void startModel() throws IOException {
    model = one.own(new StandIn());
  }

  private String provider(String name, String key) {
    return "{'name':'%s','api':'openai-chat','baseUrl':'%s','apiKey':'%s'}"
        .formatted(name, model.origin(), key);
  }

  private static JsonNode call(Rig rig, String operation, String params) {
    return StaylineClient.waitFor(
        rig.client().call(operation, Json.MAPPER.readTree(params.replace('\'', '"'))));
  }

  private static void keepInFile(Rig rig, String name, String... entries) throws IOException {
    Files.writeString(
        rig.home.folder().resolve(name), List.of(entries).toString().replace('\'', '"'));
  }

  /** Has an agent call the bridge, and returns the key that its provider was sent. */
  private String keySentFrom(Rig rig, String provider) throws InterruptedException {
    call(rig, "profile.set", "{'name':'asker','agent':'v1','provider':'%s'}".formatted(provider));
    rig.talk("asker")
        .ask(
            "sh curl -s --noproxy '*' -H \"Authorization: Bearer $STAYLINE_MODEL_KEY\" -d '{}' $STAYLINE_MODEL_URL/chat/completions");
    return model.posts.take().headers().getFirst("Authorization").replace("Bearer ", "");
  }

  private void shareStore() {
    one.extraConfig = other.extraConfig = "store.url = '%s'".formatted(DATABASE.fresh());
  }

  @Test
  void theFilesOfFormat1MoveIntoTheStoreWithNoSecretInTheClear() throws Exception {
    keepInFile(one, "providers.json", provider("p", "sk-from-the-file"));
    keepInFile(one, "profiles.json", PROFILE);
    var options = new Gateway.Options(one.home, one.home.configFile(), null, List.of(), "");
    assertThat(Gateway.agents(options).agents()).extracting(AgentInfo::name).contains("careful");

    one.gateway();
    one.stop();
    assertThat(Rig.sh(one.home.folder(), "grep -rlsE 'sk-from-the|hush-hush' . || ls"))
        .contains("sealing.key")
        .doesNotContain("providers.json", "profiles.json", "./");
    assertThat(Gateway.agents(options).agents()).extracting(AgentInfo::name).contains("careful");

    // As after a kill between the commit and the deletion.
    keepInFile(one, "providers.json", provider("p", "sk-from-the-file"));
    one.gateway();
    assertThat(call(one, "provider.list", "{}").path("providers")).hasSize(1);
    assertThat(keySentFrom(one, "p")).isEqualTo("sk-from-the-file");
    one.talk("careful");
    assertThat(one.received("session/new").getLast().toString()).contains("hush-hush");
  }

  @Test
  void aBackupOpensItsSecretsAndAStoreWithoutItsKeySaysWhatIsMissing() throws Exception {
    call(one, "provider.set", provider("p", "sk-backed-up-key"));
    call(one, "profile.set", PROFILE);
    Backups.take(one.home, one.folder.resolve("backup"));
    Restore.from(one.folder.resolve("backup"), other.home, false);
    assertThat(keySentFrom(other, "p")).isEqualTo("sk-backed-up-key");

    one.stop();
    Path key = one.home.path(HomeEntry.SEALING_KEY);
    Files.writeString(key, Files.readString(key).substring(0, 90));
    assertThatThrownBy(one::gateway).hasMessageContaining("sealing.key is damaged");
    Files.delete(key);
    one.gateway();
    assertThat(Rig.refusal(() -> one.talk("careful"))).hasMessageContaining("another sealing.key");
    assertThat(call(one, "gateway.doctor", "{}").toString()).contains("provider 'p' were sealed");
    String withoutKey = provider("p", "").replace(",'apiKey':''", "");
    assertThat(Rig.refusal(() -> call(one, "provider.set", withoutKey)))
        .hasMessageContaining("Give the key again");
    call(one, "provider.set", provider("p", "sk-given-again"));
    assertThat(keySentFrom(one, "p")).isEqualTo("sk-given-again");
  }

  @Test
  void everyHostCanUseAKeyWhetherItJoinedBeforeOrAfter() throws Exception {
    shareStore();
    call(one, "provider.set", provider("early", "sk-before-joining"));
    other.gateway();
    assertThat(keySentFrom(other, "early")).isEqualTo("sk-before-joining");

    one.stop();
    call(other, "provider.set", provider("late", "sk-while-it-was-away"));
    other.stop();
    one.gateway();
    assertThat(keySentFrom(one, "late")).isEqualTo("sk-while-it-was-away");
    assertThat(DATABASE.sql("SELECT value FROM settings")).contains("late").doesNotContain("sk-");
  }

  @Test
  void aDamagedPublicKeyInTheStoreHoldsUpNoOtherHost() throws Exception {
    shareStore();
    other.gateway();
    other.stop();
    DATABASE.sql(
        "UPDATE settings SET value = replace(value, 'MCow', '????') WHERE name = 'sealing-keys'");
    call(one, "provider.set", provider("p", "sk-despite-the-damage"));
    assertThat(keySentFrom(one, "p")).isEqualTo("sk-despite-the-damage");
  }

  @Test
  void aHostOpensItsBridgeWhenTheFirstProviderIsAddedElsewhere() throws Exception {
    shareStore();
    other.gateway();
    call(one, "provider.set", provider("p", "sk-added-elsewhere"));
    assertThat(keySentFrom(other, "p")).isEqualTo("sk-added-elsewhere");
  }

  @Test
  void hostsThatHadFilesOfTheirOwnLoseNothing() throws Exception {
    shareStore();
    keepInFile(
        one, "providers.json", provider("same", "sk-of-the-first"), provider("clash", "sk-1"));
    keepInFile(
        other,
        "providers.json",
        provider("same", "sk-of-the-second"),
        provider("clash", "sk-2").replace("}", ",'models':['m']}"));
    one.gateway();
    other.gateway();

    assertThat(call(one, "provider.list", "{}").findValuesAsString("name"))
        .containsExactly("same", "clash", "clash-2");
    assertThat(keySentFrom(one, "same")).isEqualTo("sk-of-the-first");
    assertThat(keySentFrom(other, "same")).isEqualTo("sk-of-the-second");
    assertThat(keySentFrom(one, "clash-2")).isEqualTo("sk-2");
  }
}
