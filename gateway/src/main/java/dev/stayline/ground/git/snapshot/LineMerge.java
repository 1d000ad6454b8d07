package dev.stayline.ground.git.snapshot;

import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.TreeEntry;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Takes one change out of a file that has been edited since, line by line. Blocks. */
record LineMerge(SnapshotObjects objects, boolean overwrite) {
  /** The file without the change. Where it is not {@code clean}, one side has been chosen. */
  record Result(TreeEntry entry, boolean clean) {}

  /** {@code now} is what {@code after} has become. */
  Result revert(TreeEntry before, TreeEntry after, TreeEntry now)
      throws IOException, InterruptedException {
    Result whole = new Result(overwrite ? before : now, false);
    if (!before.isFile() || !after.isFile() || !now.isFile()) {
      return whole;
    }
    String mode = now.mode().equals(after.mode()) ? before.mode() : now.mode();
    if (before.id().equals(after.id()) || before.id().equals(now.id())) {
      return new Result(new TreeEntry(mode, now.id()), true);
    }
    if (now.id().equals(after.id())) {
      return new Result(new TreeEntry(mode, before.id()), true);
    }
    try (Git.TemporaryFolder scratch = objects.git().temporaryFolder()) {
      List<String> files = new ArrayList<>();
      for (TreeEntry side : List.of(now, after, before)) {
        Path file = scratch.path().resolve("side" + files.size());
        files.add(Files.write(file, objects.read(side.id())).toString());
      }
      Git git = objects.git().reaching(scratch.path(), Access.READ);
      Git.Output merged = git.run(List.of("merge-file", "-q", "-p"), files);
      boolean clean = merged.status() == 0;
      if (!clean) {
        merged =
            git.run(List.of("merge-file", "-q", "-p", overwrite ? "--theirs" : "--ours"), files);
      }
      // A binary file has no lines.
      return merged.status() != 0 || merged.cut()
          ? whole
          : new Result(new TreeEntry(mode, objects.write(merged.bytes())), clean);
    } catch (StaylineException unreadable) {
      return whole;
    }
  }
}
