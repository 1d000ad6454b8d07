package dev.stayline.ground.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.protocol.SandboxKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Confines with Landlock and seccomp alone. Landlock's rules only grant, each for a whole tree, so
 * a folder with something closed in it is granted an entry at a time.
 */
record Landlock(KernelHelper helper) implements Confiner {
  private static final long EXECUTE = 1;
  private static final long READ_FILE = 1 << 2;
  private static final long READ_DIR = 1 << 3;
  private static final long MAKE_DEVICE = 1 << 6 | 1 << 11;
  private static final long REFER = 1 << 13;
  private static final long TRUNCATE = 1 << 14;
  private static final long RESOLVE_UNIX = 1 << 16;
  private static final long OF_VERSION_1 = (1 << 13) - 1;

  /** The rest of {@code /dev} has the disks. */
  private static final List<String> DEVICES =
      List.of("null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm");

  @Override
  public SandboxKind kind() {
    return SandboxKind.LANDLOCK;
  }

  private boolean closesSocketsByPath() {
    return helper.landlockVersion() >= 9;
  }

  @Override
  public List<String> gaps() {
    List<String> gaps =
        new ArrayList<>(
            List.of(
                "An agent can change git's hooks and configuration, and editors' and agents' settings, where they exist in its folder, in its repository or among its own files. The conversation says when it has.",
                "An agent can list the names of hidden files, change the permissions and times of files outside, see other programs' command lines, and use your terminals and /dev/shm.",
                "An agent has no /tmp, only the folder in TMPDIR. It cannot add files directly to a folder that has a hidden one in it, such as your home folder."));
    if (!helper.hasScopes()) {
      gaps.add(
          "An agent can signal your other programs, and so stop the gateway. Linux 6.12 closes that.");
    }
    if (!closesSocketsByPath()) {
      gaps.add(
          "No Unix socket works inside, not even an agent's own, which Chromium needs. Linux 7.1 mends that.");
    }
    return gaps;
  }

  private long handled() {
    int version = helper.landlockVersion();
    return OF_VERSION_1
        | (version >= 2 ? REFER : 0)
        | (version >= 3 ? TRUNCATE : 0)
        | (closesSocketsByPath() ? RESOLVE_UNIX : 0);
  }

  @Override
  public List<String> wrap(Walls walls, Path cwd, List<String> command) throws IOException {
    SyscallFilter filter = new SyscallFilter(helper.calls());
    if (!closesSocketsByPath()) {
      filter.refuseUnixSockets();
    }
    if ((handled() & TRUNCATE) == 0) {
      filter.refuseTruncateWithoutWriting();
    }
    Walls all = walls.copy().setExactly(Path.of("/dev"), Access.HIDDEN);
    DEVICES.forEach(name -> all.set(Path.of("/dev", name), Access.WRITE));
    // Closing one of these would stop all new files beside it.
    all.removeFrom(
        Path.of("/"), wall -> wall.guarded() && walls.around(wall.path()) == Access.WRITE);

    List<String> words = helper.restricting("landlock", filter);
    words.addAll(List.of("" + helper.calls().capset(), "" + handled(), "" + READ_DIR, "/"));
    grant(all, Path.of("/"), words);
    words.add("--");
    words.addAll(command);
    return words;
  }

  private void grant(Walls walls, Path path, List<String> words) {
    Access access = walls.accessTo(path);
    List<Wall> below = walls.below(path).toList();
    boolean whole = below.stream().allMatch(wall -> isHarmless(wall, access));
    if (whole && access != Access.HIDDEN) {
      words.addAll(List.of("" + rights(access, path), path.toString()));
    }
    Stream<Path> next =
        whole
            ? below.stream()
                .filter(wall -> !access.includes(wall.access()))
                .map(wall -> path.resolve(wall.path().getName(path.getNameCount())))
            : entriesOf(path);
    next.distinct().forEach(each -> grant(walls, each, words));
  }

  /** A secret that does not exist yet is no reason to stop new files in a writable folder. */
  private static boolean isHarmless(Wall wall, Access granted) {
    return wall.access().includes(granted)
        || (granted == Access.WRITE && Files.notExists(wall.path(), NOFOLLOW_LINKS));
  }

  /** The script passes over links, since where they lead has its own rule. */
  private static Stream<Path> entriesOf(Path folder) {
    return Stream.ofNullable(folder.toFile().list()).flatMap(Stream::of).map(folder::resolve);
  }

  /** Sockets that are made inside need no right, and one outside needs a wall of its own. */
  private long rights(Access access, Path path) {
    return access == Access.READ
        ? EXECUTE | READ_FILE
        : handled() & ~MAKE_DEVICE & ~(Files.isDirectory(path) ? RESOLVE_UNIX : 0);
  }
}
