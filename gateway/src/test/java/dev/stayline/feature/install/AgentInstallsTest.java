package dev.stayline.feature.install;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.core.agent.AgentKind;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.InstallOperations;
import dev.stayline.protocol.operation.InstallOperations.InstallProgress;
import dev.stayline.protocol.operation.InstallOperations.InstallRef;
import dev.stayline.protocol.operation.InstallOperations.InstallState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

/** With a script in npm's place. The test kit has the same with npm itself and a registry. */
class AgentInstallsTest {
  @RegisterExtension final Rig rig = new Rig();

  private InstallProgress install(String script) throws IOException {
    Path npm = Files.createDirectories(rig.folder.resolve("bin")).resolve("npm");
    assertThat(Files.writeString(npm, "#!/bin/sh\n" + script).toFile().setExecutable(true))
        .isTrue();
    rig.call(InstallOperations.START, new InstallRef("copilot"));
    return Rig.eventually()
        .until(
            () -> rig.call(InstallOperations.WATCH, new InstallRef("copilot")),
            progress -> progress.state() != InstallState.RUNNING);
  }

  @Test
  void aFailureGivesNpmsReasonAndLeavesNothing() throws Exception {
    assertThat(install("touch half; echo 'npm error code ENOSPC' >&2; exit 1").message())
        .endsWith("npm says: code ENOSPC");
    assertThat(rig.home.path(HomeEntry.ADAPTERS)).doesNotExist();
    assertThat(Rig.refusal(() -> rig.call(InstallOperations.START, new InstallRef("probe"))))
        .hasMessageContaining("It installs: claude");
  }

  @Test
  void thePinnedVersionsAreThoseThatAreTested() throws Exception {
    JsonNode tested = Json.MAPPER.readTree(Rig.KIT.resolve("real-agents/package.json").toFile());
    assertThat(KnownAgents.ALL.stream().flatMap(agent -> agent.kind().stream()).map(AgentKind::npm))
        .hasSize(5)
        .allSatisfy(
            npm -> assertThat(tested.findValue(npm.name()).stringValue()).isEqualTo(npm.version()));
  }
}
