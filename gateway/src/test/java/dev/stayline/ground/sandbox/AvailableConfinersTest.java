package dev.stayline.ground.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.disk.Libc;
import dev.stayline.protocol.SandboxKind;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AvailableConfinersTest {
  @TempDir Path folder;

  @Test
  void aSocketThatGoesAwayDuringTheTrialCostsNoBubblewrap() throws IOException {
    var check = new ProcessBuilder("sh", "-c", "bwrap --unshare-user --ro-bind / / true");
    boolean usable = Libc.LINUX && ShortCommand.run(check, Duration.ofMinutes(1)).succeeded();
    assertThat(usable || System.getenv("CI") == null).as("bubblewrap").isTrue();
    Assumptions.assumeTrue(usable, "It needs a `bwrap` that may run");
    // Not in /tmp, which the trial hides whole.
    Path socket = Path.of("/var/tmp", "stayline-test-" + UUID.randomUUID());
    Path bwrap =
        Files.writeString(
            folder.resolve("bwrap"), "#!/bin/sh\nrm -f %s\nexec bwrap \"$@\"\n".formatted(socket));
    assertThat(bwrap.toFile().setExecutable(true)).isTrue();

    try (var server = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      server.bind(UnixDomainSocketAddress.of(socket));
      var found =
          AvailableConfiners.examine(
              name -> Optional.of(name.equals("bwrap") ? bwrap : Path.of(name)),
              folder.resolve("tools"));
      assertThat(found.problem()).isNull();
      assertThat(found.best().kind()).isEqualTo(SandboxKind.BUBBLEWRAP);
    } finally {
      Files.deleteIfExists(socket);
    }
  }
}
