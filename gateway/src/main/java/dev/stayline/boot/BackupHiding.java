package dev.stayline.boot;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.terminal.Terminals;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.process.RunningSandbox;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.sandbox.LateWalls;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps a backup from the agents and terminals whose walls were built before it. Blocks. */
final class BackupHiding {
  private BackupHiding() {}

  /** Fails if one of them could still read the folder. It needs no gateway. */
  static void hide(Home home, Path realFolder) throws IOException {
    List<RunningSandbox> running =
        Stream.concat(
                Supervisor.sandboxesIn(home.path(HomeEntry.SPOOLS)).stream(),
                Terminals.sandboxesIn(home).stream())
            .toList();
    Optional<LateWalls> builder =
        Executables.pinned("perl", "/usr/bin:" + requireNonNullElse(System.getenv("PATH"), ""))
            .flatMap(perl -> LateWalls.with(home.path(HomeEntry.SANDBOX).resolve("tools"), perl));
    if (!RunningSandbox.hide(realFolder, running, builder)) {
      throw new IOException(
          "No backup was made: it holds the gateway's keys, and in %s it cannot be hidden from an agent or a terminal that is running. Name a new folder in %s, which is always hidden, or first end those with `stayline sleep` and `stayline terminal --close`"
              .formatted(realFolder.getParent(), home.folder()));
    }
  }
}
