package dev.stayline.ground.sandbox;

import dev.stayline.protocol.SandboxKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Confines with bubblewrap: a view of the files made of mounts, and process ids of its own. The
 * helper adds Landlock's scopes, and opens what is to be mounted, so that no link that is swapped
 * in meanwhile is followed.
 */
record Bubblewrap(Path program, KernelHelper helper) implements Confiner {
  private static final Duration COVER_WITHIN = Duration.ofSeconds(5);

  /** Where it tells the helper whether the command has run. Those of mounts come after it. */
  private static final String REPORT_DESCRIPTOR = "99";

  @Override
  public SandboxKind kind() {
    return SandboxKind.BUBBLEWRAP;
  }

  @Override
  public boolean mounts() {
    return true;
  }

  @Override
  public List<String> gaps() {
    return helper.hasScopes()
        ? List.of()
        : List.of(
            "An agent can reach abstract Unix sockets, such as the X server's. Linux 6.12 with Landlock closes them.");
  }

  @Override
  public List<String> wrap(Walls walls, Path cwd, List<String> command) throws IOException {
    Mounts mounts = new Mounts(walls);
    List<String> words = helper.restricting("open", new SyscallFilter(helper.calls()));
    words.add(REPORT_DESCRIPTOR);
    words.addAll(mounts.toOpen());
    words.addAll(List.of("--", program.toString(), "--unshare-user", "--unshare-pid"));
    words.addAll(
        List.of("--unshare-ipc", "--cap-drop", "ALL", "--json-status-fd", REPORT_DESCRIPTOR));
    if (Files.getAttribute(Path.of("/proc/self"), "unix:uid").equals(0)) {
      // Without this, root cannot start a sandbox inside, as Codex does.
      words.addAll(List.of("--cap-add", "CAP_SETFCAP"));
    }
    words.addAll(mounts.arguments());
    words.addAll(List.of("--chdir", cwd.toString(), "--"));
    words.addAll(command);
    return words;
  }

  @Override
  public boolean cover(long inside, List<Wall> walls) {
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
    return ShortCommand.run(new ProcessBuilder(words), COVER_WITHIN).succeeded();
  }
}
