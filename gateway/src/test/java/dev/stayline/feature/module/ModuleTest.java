package dev.stayline.feature.module;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.client.Connection;
import dev.stayline.client.DataChannel;
import dev.stayline.client.Endpoint;
import dev.stayline.example.HostModule;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ModuleInfo;
import dev.stayline.protocol.operation.ChannelOperations.ModuleRef;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import java.io.BufferedReader;
import java.io.File;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ModuleTest {
  @RegisterExtension final Rig rig = new Rig();

  private Guest withHostModule(String more) {
    rig.extraConfig =
        "modules.host.command = ['%s/bin/java', '-XX:TieredStopAtLevel=1', '-cp', '%s', '%s']\n%s"
            .formatted(
                System.getProperty("java.home"),
                System.getProperty("java.class.path"),
                HostModule.class.getName(),
                more);
    var guest = new Guest(rig);
    Rig.eventually().until(() -> host(guest).running());
    return guest;
  }

  private static ModuleInfo host(Guest guest) {
    return guest.call(ChannelOperations.MODULES, None.NONE).modules().stream()
        .filter(module -> module.name().equals("host"))
        .findFirst()
        .orElseThrow();
  }

  private static ProcessHandle hostProcess() {
    return ProcessHandle.current()
        .children()
        .filter(child -> child.info().commandLine().orElse("").contains("TieredStopAtLevel"))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void aModulesMethodsAndEventsAreOfferedUnderItsNameWithItsRolesAndErrorCodes() {
    var guest = withHostModule("");
    assertThat(
            guest
                .connection
                .call("host.disk", Map.of("path", "/"))
                .join()
                .path("totalBytes")
                .longValue())
        .isEqualTo(new File("/").getTotalSpace());
    assertThat(
            Rig.refusal(guest.connection.call("host.disk", Map.of("path", "/no/such"))::join)
                .code())
        .isEqualTo("ENOENT");
    assertThat(Rig.refusal(guest.connection.call("host.format", Map.of())::join).code())
        .isEqualTo("unknown-method");
    var observer = new Guest(rig, rig.remote(rig.token(Role.OBSERVER)), null);
    assertThat(Rig.refusal(observer.connection.call("host.disk", Map.of())::join).code())
        .isEqualTo("forbidden");

    observer.call(ChannelOperations.SUBSCRIBE, new ModuleRef("host"));

    observer.awaitText("host.load", "cores");
    assertThat(guest.notifications).isEmpty();
  }

  @Test
  void aModuleThatDiesIsRestartedAndHarmsNothingElse() throws Exception {
    var guest = withHostModule("modules.hopeless.command = ['sh', '-c', 'exit 3']");
    var talk = rig.talk("probe");
    var before = guest.call(GatewayOperations.CAPABILITIES, None.NONE);
    assertThat(before.capabilities())
        .extracting(Capability::name)
        .contains("module:host", "processes")
        .doesNotContain("module:hopeless");
    var proof = new Guest(rig).connection.welcome().resume();
    var channel = guest.connection.openToModule("host", "sha256", 0).join();

    hostProcess().destroyForcibly();

    assertThat(channel.receive()).isEqualTo(new DataChannel.Closed("connection-lost"));
    assertThat(talk.ask("unharmed")).isEqualTo("unharmed");
    Rig.eventually().until(() -> host(guest).running() && host(guest).restarts() == 1);
    guest.connection.call("host.disk", Map.of()).join();
    var bystander = new Guest(rig, new Endpoint.Local(rig.home), proof);
    assertThat(bystander.connection.welcome().resumed()).isTrue();
    assertThat(guest.call(GatewayOperations.CAPABILITIES, None.NONE).generation())
        .isGreaterThan(before.generation());
    assertThat(Rig.refusal(guest.connection.call("hopeless.anything", Map.of())::join).code())
        .isEqualTo("module-unavailable");
    Rig.eventually()
        .untilAsserted(() ->
            assertThat(guest.call(GatewayOperations.DOCTOR, None.NONE).checks())
                .filteredOn(check -> check.health() == Health.FAILED)
                .extracting(check -> check.name() + ": " + check.message())
                .containsExactly(
                    "agent:absent: Its program cannot be found",
                    "module:hopeless: Not running: it exited with status 3"));

    ProcessHandle last = hostProcess();
    rig.stop();
    assertThat(last.isAlive()).isFalse();
  }

  @Test
  void aClientInAnotherLanguageWrittenFromTheProtocolPageWorks() throws Exception {
    withHostModule("");
    var node =
        new ProcessBuilder("node", Rig.KIT.resolve("protocol-client.mjs").toString())
            .directory(rig.folder.toFile())
            .redirectErrorStream(true);
    node.environment().put("STAYLINE_HOME", rig.home.folder().toString());
    assertThat(node.start().getInputStream())
        .asString(UTF_8)
        .isEqualTo(
            "{\"resumed\":true,\"reply\":\"chose yes\",\"stopReason\":\"end_turn\",\"digestMatches\":true}\n");
  }

  @Test
  void theLibraryServesItsPeerAndAnswersAnUnknownMethodWith32601() throws Exception {
    var toLibrary = Pipe.open();
    var fromLibrary = Pipe.open();
    toLibrary.sink().write(UTF_8.encode("{\"id\":\"a\",\"method\":\"nothing\"}\n"));
    var opening =
        CompletableFuture.runAsync(() ->
            Connection.open(
                new Endpoint.Streams(
                    Channels.newInputStream(toLibrary.source()),
                    Channels.newOutputStream(fromLibrary.sink())),
                _ -> {}));
    try (var lines = new BufferedReader(Channels.newReader(fromLibrary.source(), UTF_8))) {
      assertThat(lines.readLine() + lines.readLine())
          .contains("\"id\":\"a\",\"error\":{\"code\":-32601");
      toLibrary.sink().close();
      assertThat(Rig.refusal(opening::join).code()).isEqualTo("unreachable");
    }
  }
}
