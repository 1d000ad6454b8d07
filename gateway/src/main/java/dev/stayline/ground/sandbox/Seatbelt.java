package dev.stayline.ground.sandbox;

import dev.stayline.protocol.SandboxKind;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Confines on macOS, with a profile for {@code sandbox-exec}. In a profile the last match wins. */
record Seatbelt(Path program) implements Confiner {
  private static final String START =
      """
      (version 1)
      (allow default)
      (deny file-write*)
      (allow file-write* (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (regex #"^/dev/(fd/|ttys)[0-9]+$"))
      (deny signal process-info*)
      (allow signal process-info* (target same-sandbox))
      (deny mach-priv-task-port mach-task-name job-creation lsopen appleevent-send user-preference-write)
      (deny network-outbound (remote unix-socket))
      """;

  @Override
  public SandboxKind kind() {
    return SandboxKind.SEATBELT;
  }

  @Override
  public List<String> gaps() {
    return List.of(
        "The profile for macOS has been checked as text, and never run by Stayline's makers. Codex cannot start its own sandbox inside, and has to ask before each command.",
        "An agent can ask the Keychain for what that gives without a question, since Claude's login is there. It can use your terminals, and has no /tmp, only the folder in TMPDIR.");
  }

  @Override
  public List<String> wrap(Walls walls, Path cwd, List<String> command) {
    return Stream.concat(Stream.of(program.toString(), "-p", profile(walls)), command.stream())
        .toList();
  }

  static String profile(Walls walls) {
    StringBuilder profile = new StringBuilder(START);
    SortedSet<Path> pinned = new TreeSet<>();
    for (Wall wall : walls.all()) {
      String tree = "(subpath " + quoted(wall.path()) + ")";
      // Metadata stays readable, since paths below a hidden folder are resolved through it.
      profile.append(
          rule(wall.access().includes(Access.READ), "file-read-data file-read-xattr", tree));
      profile.append(rule(wall.access() == Access.WRITE, "file-write*", tree));
      profile.append(
          rule(
              wall.access() == Access.WRITE,
              "network-outbound",
              "(remote unix-socket " + tree + ")"));
      for (Path folder = wall.path().getParent();
          wall.access() != Access.WRITE && folder != null && walls.accessTo(folder) == Access.WRITE;
          folder = folder.getParent()) {
        pinned.add(folder);
      }
    }
    // Walls go by name, so what is above one must keep its name.
    pinned.forEach(folder ->
        profile.append(rule(false, "file-write-unlink", "(literal " + quoted(folder) + ")")));
    return profile
        .append(
            rule(
                true,
                "network-outbound",
                "(remote unix-socket (path-literal \"/private/var/run/mDNSResponder\"))"))
        .toString();
  }

  private static String rule(boolean allow, String operations, String filter) {
    return "(%s %s %s)\n".formatted(allow ? "allow" : "deny", operations, filter);
  }

  private static String quoted(Path path) {
    return '"' + path.toString().replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
