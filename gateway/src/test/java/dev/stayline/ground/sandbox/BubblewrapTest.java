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
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Other programs change files while a sandbox starts. */
class BubblewrapTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @TempDir Path folder;
  private Path home;
  private Path work;

  @BeforeEach
  void needsBubblewrap() throws IOException {
    var check = new ProcessBuilder("sh", "-c", "bwrap --unshare-user --ro-bind / / true");
    boolean usable = Libc.LINUX && ShortCommand.run(check, PATIENCE).succeeded();
    assertThat(usable || System.getenv("CI") == null).as("bubblewrap").isTrue();
    Assumptions.assumeTrue(usable, "It needs a `bwrap` that may run");
    folder = folder.toRealPath();
    home = Files.createDirectory(folder.resolve("home"));
    work = Files.createDirectory(folder.resolve("work"));
  }

  @Test
  void aSocketThatGoesAwayDuringTheTrialCostsNoBubblewrap() throws IOException {
    // Not in /tmp, which the trial hides whole.
    Path socket = Path.of("/var/tmp", "stayline-test-" + UUID.randomUUID());
    try (var _ = listenAt(socket)) {
      var found = examineWith("rm -f " + socket);
      assertThat(found.problem()).isNull();
      assertThat(found.best().kind()).isEqualTo(SandboxKind.BUBBLEWRAP);
    } finally {
      Files.deleteIfExists(socket);
    }
  }

  @Test
  void startsThoughASocketGoesAwayAndStillCoversTheOthers() throws IOException {
    try (var _ = listenAt(folder.resolve("gone"));
        var _ = listenAt(folder.resolve("stays"))) {
      var command = run("rm -f ../gone", "test -c ../stays && echo ran >>runs");
      assertThat(command.succeeded()).as(command.printed()).isTrue();
      assertThat(work.resolve("runs")).hasContent("ran");
    }
  }

  @Test
  void startsThoughAFileInTheHomeIsReplaced() throws IOException {
    Files.writeString(home.resolve("settings"), "old");
    Files.writeString(home.resolve("settings.draft"), "new");
    var command = run("mv ../home/settings.draft ../home/settings", "cat ../home/settings >>runs");
    assertThat(command.succeeded()).as(command.printed()).isTrue();
    assertThat(work.resolve("runs")).hasContent("new");
  }

  @Test
  void aCommandThatFailsAsBubblewrapDoesRunsOnce() throws IOException {
    assertThat(run(":", "echo ran >>runs; exit 1").succeeded()).isFalse();
    assertThat(work.resolve("runs")).hasContent("ran");
  }

  @Test
  void aLastingFaultIsNamedOnce() throws IOException {
    assertThat(examineWith("set -- --ro-bind /no/such/source /mnt \"$@\"").problem())
        .containsOnlyOnce("/no/such/source");
  }

  private ShortCommand run(String atTheLastMoment, String script) throws IOException {
    Path tools = Files.createDirectory(folder.resolve("tools"));
    var helper =
        AvailableConfiners.helperIn(tools, Path.of("perl"), SystemCalls.ofThisMachine().get());
    var walls = new Walls(home, List.of()).set(work, Access.WRITE);
    var words =
        new Bubblewrap(bwrapAfter(atTheLastMoment), helper)
            .wrap(walls, work, List.of("sh", "-c", script));
    return ShortCommand.run(new ProcessBuilder(words).directory(work.toFile()), PATIENCE);
  }

  private AvailableConfiners examineWith(String atTheLastMoment) throws IOException {
    Path bwrap = bwrapAfter(atTheLastMoment);
    return AvailableConfiners.examine(
        name -> Optional.of(name.equals("bwrap") ? bwrap : Path.of(name)), folder.resolve("tools"));
  }

  private Path bwrapAfter(String script) throws IOException {
    Path bwrap =
        Files.writeString(
            folder.resolve("bwrap"), "#!/bin/sh\n%s\nexec bwrap \"$@\"\n".formatted(script));
    assertThat(bwrap.toFile().setExecutable(true)).isTrue();
    return bwrap;
  }

  private static ServerSocketChannel listenAt(Path socket) throws IOException {
    return ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        .bind(UnixDomainSocketAddress.of(socket));
  }
}
