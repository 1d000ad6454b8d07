package dev.stayline.ground.sandbox;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Adds mounts to bubblewrap's sandboxes while they run. That takes Linux 5.12. Immutable. */
public final class LateWalls {
  private static final Duration WITHIN = Duration.ofSeconds(5);

  private final KernelHelper helper;

  LateWalls(KernelHelper helper) {
    this.helper = helper;
  }

  /** Uses the tools that a gateway has put in a folder, and changes none of them. */
  public static Optional<LateWalls> with(Path tools, Path perl) {
    return SystemCalls.ofThisMachine()
        .map(calls -> new LateWalls(new KernelHelper(perl, Walls.real(tools), calls, 0)));
  }

  /** Says whether that has worked for the process with this id, and those beside it. Blocks. */
  public boolean build(long inside, List<Wall> walls) {
    List<String> words = helper.job("cover");
    words.addAll(List.of("" + helper.calls().setns(), "" + inside));
    for (Wall wall : walls) {
      Path nothing =
          Files.isDirectory(wall.path())
              ? helper.folder().resolve(KernelHelper.EMPTY)
              : Path.of("/dev/null");
      words.add((wall.access() == Access.HIDDEN ? nothing : wall.path()).toString());
      words.add(wall.path().toString());
    }
    return ShortCommand.run(new ProcessBuilder(words), WITHIN).succeeded();
  }
}
