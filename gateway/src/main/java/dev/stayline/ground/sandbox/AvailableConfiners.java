package dev.stayline.ground.sandbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.disk.Libc;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.text.OneLine;
import dev.stayline.protocol.text.ShellWord;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ways to confine that have been tried on this machine, and have worked.
 *
 * @param best null if none has
 * @param quickest for the gateway's own short commands, which need no mounts
 * @param problem why there is none, or why the best is not bubblewrap
 * @param remedy the one command that mends that
 * @param standInForBubblewrap a folder with a {@code bwrap} made of Landlock, if an agent cannot
 *     start the real one inside the best
 */
public record AvailableConfiners(
    @Nullable Confiner best,
    @Nullable Confiner quickest,
    @Nullable String problem,
    @Nullable String remedy,
    @Nullable Path standInForBubblewrap) {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private static final String TRIAL =
      "echo >open/file && ! (echo >shut) 2>/dev/null && ! (read -r line <hidden/key) 2>/dev/null";

  /**
   * Tries each way. Blocks.
   *
   * @param tools a folder of the gateway's own, which every sandbox must let be read
   */
  public static AvailableConfiners examine(Function<String, Optional<Path>> programs, Path tools)
      throws IOException {
    Files.createDirectories(tools.resolve(KernelHelper.EMPTY));
    if (!Libc.LINUX) {
      Confiner seatbelt = new Seatbelt(Path.of("/usr/bin/sandbox-exec"));
      return faultOf(seatbelt, tools)
          .map(fault ->
              new AvailableConfiners(null, null, "sandbox-exec fails: " + fault, null, null))
          .orElse(new AvailableConfiners(seatbelt, seatbelt, null, null, null));
    }
    Optional<SystemCalls> calls = SystemCalls.ofThisMachine();
    Optional<Path> perl = programs.apply("perl");
    if (calls.isEmpty() || perl.isEmpty()) {
      return calls.isEmpty()
          ? new AvailableConfiners(
              null, null, "Stayline has no sandbox for this processor", null, null)
          : new AvailableConfiners(
              null, null, "perl is missing", install(programs, "bubblewrap perl"), null);
    }
    KernelHelper helper = helperIn(tools, perl.get(), calls.get());
    Confiner landlock =
        Optional.of(new Landlock(helper))
            .filter(each -> helper.landlockVersion() > 0 && faultOf(each, tools).isEmpty())
            .orElse(null);
    Path standIn = landlock == null ? null : helper.folder().resolve(KernelHelper.STAND_IN);
    Path bwrap = programs.apply("bwrap").orElse(null);
    if (bwrap == null) {
      return new AvailableConfiners(
          landlock, landlock, "bubblewrap is missing", install(programs, "bubblewrap"), standIn);
    }
    Bubblewrap bubblewrap = new Bubblewrap(bwrap, helper);
    String inner = "\"$0\" --unshare-user --ro-bind / / true";
    return faultOf(bubblewrap, tools)
        .map(fault ->
            new AvailableConfiners(
                landlock,
                landlock,
                "bubblewrap is refused (" + fault + ")",
                remedyFor(fault, programs),
                standIn))
        .orElseGet(() ->
            new AvailableConfiners(
                bubblewrap,
                requireNonNullElse(landlock, bubblewrap),
                null,
                null,
                faultOf(bubblewrap, tools, inner, bwrap.toString()).isEmpty() ? null : standIn));
  }

  static KernelHelper helperIn(Path tools, Path perl, SystemCalls calls) throws IOException {
    Path draft = Files.createTempFile(tools, "new", "");
    try (InputStream script =
        requireNonNull(AvailableConfiners.class.getResourceAsStream(KernelHelper.SCRIPT))) {
      Files.write(draft, script.readAllBytes());
    }
    Files.move(draft, tools.resolve(KernelHelper.SCRIPT), StandardCopyOption.ATOMIC_MOVE);
    Path folder = tools.toRealPath();
    KernelHelper helper = new KernelHelper(perl, folder, calls, 0);
    Path bwrap = Files.createDirectories(folder.resolve(KernelHelper.STAND_IN)).resolve("bwrap");
    String words = helper.job("nested").stream().map(ShellWord::quoted).collect(joining(" "));
    Files.writeString(draft, "#!/bin/sh\nexec " + words + " \"$@\"\n");
    Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rwx------"));
    Files.move(draft, bwrap, StandardCopyOption.ATOMIC_MOVE);
    String version =
        ShortCommand.run(new ProcessBuilder(helper.job("version")), PATIENCE).printed();
    return new KernelHelper(
        perl, folder, calls, version.matches("\\d{1,4}") ? Integer.parseInt(version) : 0);
  }

  private static Optional<String> faultOf(Confiner confiner, Path tools) {
    return faultOf(confiner, tools, TRIAL);
  }

  /** Runs a script that may write in one folder, and not read another. */
  private static Optional<String> faultOf(Confiner confiner, Path tools, String... script) {
    try {
      Path folder = Files.createTempDirectory(tools, "trial").toRealPath();
      try {
        Files.writeString(Files.createDirectory(folder.resolve("hidden")).resolve("key"), "key\n");
        Walls walls =
            new Walls(folder, List.of())
                .set(Path.of("/tmp"), Access.HIDDEN)
                .set(folder, Access.READ)
                .set(Files.createDirectory(folder.resolve("open")), Access.WRITE)
                .set(folder.resolve("hidden"), Access.HIDDEN);
        List<String> command =
            Stream.concat(Stream.of("/bin/sh", "-c"), Stream.of(script)).toList();
        ShortCommand trial =
            ShortCommand.run(
                new ProcessBuilder(confiner.wrap(walls, folder, command))
                    .directory(folder.toFile()),
                PATIENCE);
        // Each of the helper's tries says the same.
        String said = OneLine.of(trial.printed().lines().distinct().collect(joining("\n")));
        return Optional.of(said.isEmpty() ? "its walls do not hold" : said)
            .filter(_ -> !trial.succeeded());
      } finally {
        Trees.delete(folder);
      }
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static String remedyFor(String fault, Function<String, Optional<Path>> programs) {
    if (fault.contains("bind-fd")) {
      return install(programs, "bubblewrap");
    }
    if (Files.exists(Path.of("/.dockerenv")) || Files.exists(Path.of("/run/.containerenv"))) {
      return "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined …";
    }
    return Files.exists(Path.of("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"))
        ? "sudo apt install apparmor-profiles && sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
        : "sudo sysctl -e -w user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1";
  }

  private static String install(Function<String, Optional<Path>> programs, String packages) {
    return Stream.of("dnf install", "pacman -S", "zypper install", "apk add")
        .filter(manager -> programs.apply(manager.substring(0, manager.indexOf(' '))).isPresent())
        .findFirst()
        .orElse("apt install")
        .transform(manager -> "sudo " + manager + " " + packages);
  }
}
