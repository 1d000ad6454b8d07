package dev.stayline.boot;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.terminal.Terminals;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.process.RunningSandbox;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.sandbox.AvailableConfiners;
import dev.stayline.ground.sandbox.Confiner;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Keeps a backup from the agents and terminals whose walls were built before it. Blocks. */
final class BackupHiding {
  private BackupHiding() {}

  /** Fails if one of them could still read the folder. It needs no gateway. */
  static void hide(Home home, Path realFolder) throws IOException {
    List<RunningSandbox> readers =
        Stream.concat(
                Supervisor.sandboxesIn(home.path(HomeEntry.SPOOLS)).stream(),
                Terminals.sandboxesIn(home).stream())
            .filter(sandbox -> sandbox.canRead(realFolder))
            .toList();
    if (readers.isEmpty()) {
      return;
    }
    String searchPath = requireNonNullElse(System.getenv("PATH"), "");
    Confiner confiner =
        AvailableConfiners.examine(
                name -> Executables.pinned(name, searchPath),
                home.path(HomeEntry.SANDBOX).resolve("tools"))
            .best();
    if (confiner == null || !RunningSandbox.hide(realFolder, readers, confiner)) {
      throw new IOException(
          "No backup was made, since a running agent or terminal could read the gateway's keys in %s, and its sandbox cannot be changed. Put the sessions to sleep with `stayline sleep`, close their terminals, and try again. That is needed only once for a folder that holds nothing but backups"
              .formatted(realFolder.getParent()));
    }
  }
}
