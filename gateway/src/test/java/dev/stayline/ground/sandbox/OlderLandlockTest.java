package dev.stayline.ground.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.disk.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Uses this kernel as if it were an older one, where seccomp must close what Landlock cannot. */
class OlderLandlockTest {
  @TempDir Path folder;

  private boolean succeeds(Confiner confiner, String perl) throws IOException {
    Walls walls = new Walls(folder, List.of()).set(folder.resolve("own"), Access.WRITE);
    var command =
        confiner.wrap(walls, folder, List.of("perl", "-MSocket", "-e", "(" + perl + ") or exit 1"));
    var outcome =
        ShortCommand.run(
            new ProcessBuilder(command).directory(folder.toFile()), Duration.ofMinutes(1));
    assertThat(outcome.printed()).isEmpty();
    return outcome.succeeded();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 5, 8})
  void whatItLeavesOpenIsStated(int version) throws IOException {
    var calls = SystemCalls.ofThisMachine().filter(_ -> Libc.LINUX);
    var real =
        calls.isEmpty() ? null : AvailableConfiners.helperIn(folder, Path.of("perl"), calls.get());
    boolean usable = real != null && real.landlockVersion() >= version;
    assertThat(usable || System.getenv("CI") == null).as("Landlock " + version).isTrue();
    Assumptions.assumeTrue(usable, "It needs Linux with Landlock " + version);
    var older = new Landlock(new KernelHelper(real.perl(), real.folder(), real.calls(), version));
    Files.createDirectory(folder.resolve("own"));
    Files.writeString(folder.resolve("kept"), "whole");

    assertThat(succeeds(older, "open my $f, '>', 'own/made'")).isTrue();
    assertThat(succeeds(older, "socketpair my $a, my $b, AF_UNIX, SOCK_STREAM, 0")).isTrue();
    assertThat(succeeds(older, "socket my $s, AF_INET, SOCK_STREAM, 0")).isTrue();
    assertThat(succeeds(older, "socket my $s, AF_UNIX, SOCK_STREAM, 0")).isFalse();
    assertThat(succeeds(older, "socketpair my $a, my $b, AF_UNIX, SOCK_DGRAM, 0")).isFalse();
    assertThat(succeeds(older, "truncate 'kept', 0")).isFalse();
    assertThat(succeeds(older, "sysopen my $f, 'kept', 01000")).isFalse();
    assertThat(folder.resolve("kept")).hasContent("whole");
    assertThat(older.gaps()).anyMatch(gap -> gap.startsWith("No Unix socket"));
    assertThat(succeeds(older, "kill 0, " + ProcessHandle.current().pid()))
        .isEqualTo(older.gaps().stream().anyMatch(gap -> gap.contains("signal")));
  }
}
