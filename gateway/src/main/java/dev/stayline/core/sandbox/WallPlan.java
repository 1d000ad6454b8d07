package dev.stayline.core.sandbox;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.agent.known.OwnFiles;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Confined;
import dev.stayline.ground.sandbox.Confiner;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.ground.sandbox.Repositories.Checkout;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One sandbox's walls and variables, while they are put together. It starts with nothing writable
 * and every secret hidden, and its steps come in the order in which they are declared here. Blocks.
 */
final class WallPlan {
  /** Other programs keep their sockets and their temporary files here. */
  static final List<Path> TEMPORARY =
      Stream.of("/tmp", "/var/tmp").map(Path::of).map(Walls::real).toList();

  private static final Path RUNTIME = Path.of("/run");

  /** What programs need of {@code /run}, chiefly on NixOS, and the users' removable disks. */
  private static final List<String> SHOWN_OF_RUNTIME =
      List.of("/run/current-system", "/run/opengl-driver", "/run/media");

  /** Without these, a user who is not in {@code /etc/passwd} has no name. */
  private static final List<String> NAME_SERVICES =
      List.of(
          "/run/nscd/socket",
          "/var/lib/sss/pipes/nss",
          "/run/systemd/userdb/io.systemd.Multiplexer");

  private final Confiner confiner;
  private final PrivatePlaces places;
  private final Map<String, String> explicit;
  private final Map<String, String> given = new HashMap<>(System.getenv());
  private final Map<String, String> added = new HashMap<>();
  private final Map<String, OwnFiles> agents;
  private final Set<Path> secrets = new HashSet<>();
  private final Map<Path, Access> granted = new TreeMap<>();
  private final Walls walls;
  private @Nullable Path folder;

  /** {@code explicit} is what the process is given besides the gateway's own environment. */
  WallPlan(Confiner confiner, PrivatePlaces fixed, Map<String, String> explicit)
      throws IOException {
    this.confiner = confiner;
    places = fixed.withBackups();
    this.explicit = explicit;
    given.putAll(explicit);
    agents = KnownAgents.filesOfAll(explicit);
    Path home = Walls.real(new OwnFiles(explicit).home());
    walls = new Walls(home, List.of());
    TEMPORARY.forEach(shared -> walls.setExactly(shared, Access.HIDDEN));
    walls.setExactly(RUNTIME, Access.HIDDEN);
    Set<Path> homes =
        Stream.of(home, Path.of(RealPath.expandHome("~")), Path.of(System.getProperty("user.home")))
            .filter(Path::isAbsolute)
            .collect(toSet());
    Stream.concat(
            Secrets.paths(given, homes),
            Stream.concat(
                    agents.values().stream(), KnownAgents.filesOfAll(Map.of()).values().stream())
                .flatMap(agent -> Stream.concat(agent.state().stream(), agent.readOnly().stream())))
        .distinct()
        .map(Walls::real)
        .filter(path -> !path.startsWith("/dev"))
        .forEach(secrets::add);
    Stream.concat(secrets.stream(), places.real())
        .forEach(path -> walls.setExactly(path, Access.HIDDEN));
    walls.setExactly(places.folder("tools"), Access.READ);
    show(home.toString());
    Stream.of(given.getOrDefault("PATH", "").split(":", -1)).forEach(this::show);
    // The stayline command works inside, wherever it has been unpacked.
    Stream.of("java.home", "java.class.path").map(System::getProperty).forEach(this::show);
    SHOWN_OF_RUNTIME.forEach(this::show);
    Path resolver = Walls.real(Path.of("/etc/resolv.conf"));
    // Its folder, since the file is replaced whenever the network changes.
    show(
        (resolver.getNameCount() > 2 ? requireNonNull(resolver.getParent()) : resolver).toString());
    NAME_SERVICES.stream()
        .map(Path::of)
        .filter(Files::exists)
        .forEach(socket -> walls.set(socket, Access.WRITE));
  }

  /** Shows a program or a folder that is needed, if it lies where all else is hidden. */
  WallPlan show(String word) {
    if (!word.matches("/[^\0]{0,1000}") || !Files.exists(Path.of(word))) {
      return this;
    }
    Path named = Path.of(word).normalize();
    Path real = Walls.real(named);
    if (named.startsWith(RUNTIME) && !named.equals(RUNTIME) && confiner.mounts()) {
      // Version managers put links there, which must keep their names.
      Path link =
          IntStream.rangeClosed(2, named.getNameCount())
              .mapToObj(depth -> Path.of("/").resolve(named.subpath(0, depth)))
              .filter(Files::isSymbolicLink)
              .findFirst()
              .orElse(null);
      if (link != null && walls.accessTo(Walls.real(link)) != Access.HIDDEN) {
        walls.replace(link, Walls.real(link), Access.READ);
      }
    }
    Stream.of(
            TEMPORARY.stream()
                .filter(shared -> real.startsWith(shared) && !real.equals(shared))
                .map(shared -> shared.resolve(real.getName(shared.getNameCount())))
                .filter(top -> !places.contain(top)),
            Stream.of(real)
                .filter(path ->
                    path.startsWith(RUNTIME) && !path.equals(RUNTIME) && !places.contain(path)),
            places.usersOwnEntry(real).stream())
        .flatMap(paths -> paths)
        .filter(path -> !secrets.contains(path) && walls.accessTo(path) == Access.HIDDEN)
        .filter(path -> isNamedIn(named, path))
        .forEach(path -> walls.setExactly(path, Access.READ));
    return this;
  }

  /** A link must not choose what is shown, since an agent may have put it in a program's place. */
  private static boolean isNamedIn(Path named, Path real) {
    return Stream.iterate(named, Objects::nonNull, Path::getParent)
        .anyMatch(part -> !Files.isSymbolicLink(part) && Walls.real(part).equals(real));
  }

  /** The gateway's own places stay closed, and so do the secrets in a whole home folder. */
  WallPlan granting(List<Grant> grants) {
    for (Grant grant : grants) {
      Path real = Grants.realPathOf(grant);
      if (!places.contain(real)) {
        Access access = grant.access() == Grant.Right.WRITE ? Access.WRITE : Access.READ;
        granted.merge(real, access, (one, other) -> one.includes(other) ? one : other);
      }
    }
    granted.forEach((path, access) -> {
      show(path.toString());
      if (!walls.userHome().startsWith(path)) {
        walls.removeFrom(
            path, wall -> secrets.contains(wall.path()) && !places.contain(wall.path()));
      }
      walls.allow(path, access);
    });
    return this;
  }

  private boolean isGranted(Path real) {
    return granted.keySet().stream()
        .anyMatch(path -> real.startsWith(path) && !walls.userHome().startsWith(path));
  }

  /** An agent could dress its own folder of settings up as a repository. */
  private Optional<Checkout> checkoutAround(Path realFolder) {
    return Repositories.around(realFolder)
        .filter(checkout ->
            isGranted(checkout.common())
                || secrets.stream()
                    .noneMatch(secret ->
                        (checkout.common().startsWith(secret) && !places.contain(checkout.common()))
                            || secret.startsWith(checkout.common())));
  }

  /** Lets a folder and its repository be read. */
  WallPlan reading(Path realFolder) {
    show(realFolder.toString());
    checkoutAround(realFolder)
        .ifPresent(checkout -> {
          show(checkout.common().toString());
          Stream.of(checkout.top(), checkout.common())
              .filter(path -> places.admit(path) && !TEMPORARY.contains(path))
              .forEach(path -> walls.allow(path, Access.READ));
        });
    if (walls.accessTo(realFolder) == Access.HIDDEN) {
      walls.setExactly(realFolder, Access.READ);
    }
    return this;
  }

  /** Lets a folder be written, and as much of its repository as a commit needs. */
  WallPlan workingIn(Path realFolder) throws IOException {
    if (!places.admit(realFolder)) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "%s is the gateway's own, and closed to every agent", realFolder);
    }
    if (!places.contain(realFolder)
        && !isGranted(realFolder)
        && secrets.stream().anyMatch(realFolder::startsWith)) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "%s is hidden from agents, since it is where secrets are kept. An owner can open it with `stayline sandbox grant write PATH`",
          realFolder);
    }
    folder = realFolder;
    reading(realFolder);
    // All that is in the whole system runs later.
    if (realFolder.getNameCount() > 0) {
      walls.setExactly(realFolder, Access.WRITE);
      Optional<Checkout> checkout =
          checkoutAround(realFolder).filter(each -> places.admit(each.common()));
      if (checkout.isPresent()) {
        walls.setExactly(checkout.get().common(), Access.WRITE);
        AutoRunGuards.guardRepository(checkout.get(), walls);
      }
      AutoRunGuards.guardIn(realFolder, walls);
    }
    return this;
  }

  /** Shows an agent its own files, and keeps from it the secrets in the environment. */
  WallPlan asAgent(@Nullable String name, List<String> keptVariables, Path copies)
      throws IOException {
    OwnFiles own = agents.getOrDefault(name, new OwnFiles(explicit));
    own.readOnly().forEach(path -> walls.allow(path, Access.READ));
    for (Path state : own.state()) {
      var _ = state.toFile().mkdirs();
      show(state.toString());
      walls.set(state, Access.WRITE);
    }
    // Made now, since only what exists can be closed by a mount.
    own.settingsFolders()
        .forEach(settings -> {
          var _ = settings.toFile().mkdir();
        });
    Stream.concat(own.settingsFolders().stream(), own.settingsFiles().stream())
        .forEach(walls::guard);
    for (Path state : own.state()) {
      Stream.ofNullable(state.toFile().listFiles())
          .flatMap(Stream::of)
          .filter(file ->
              file.isFile()
                  && (file.canExecute() || file.getName().matches(".*\\.(sh|py|[mc]?js|ts|toml)")))
          .forEach(script -> walls.guard(script.toPath()));
    }
    for (Path code : confiner.mounts() ? own.generatedCode() : List.<Path>of()) {
      Path exact = Walls.real(code);
      if (walls.accessTo(exact) == Access.WRITE
          && (exact.toFile().mkdirs() || Files.isDirectory(exact))) {
        Path copy = Files.createDirectories(copies.resolve(name + "-" + code.getFileName()));
        walls.replace(exact, copy, Access.WRITE);
      }
    }
    for (Path installed : confiner.mounts() ? own.installedAmongTheUsers() : List.<Path>of()) {
      showBesideOwnCopy(installed, copies.resolve(name + "-" + installed.getFileName()));
    }
    // An agent that is not known may log in with any maker's key.
    return blanking(own, agents.containsKey(name), keptVariables);
  }

  /** Puts a folder of the sandbox's own in place of the user's, with all else of theirs in it. */
  private void showBesideOwnCopy(Path installed, Path copy) throws IOException {
    Path users = Walls.real(requireNonNull(installed.getParent()));
    if (walls.accessTo(users) != Access.READ || !Files.isDirectory(users) || isGranted(users)) {
      return;
    }
    Map<Path, Path> others = new HashMap<>();
    for (Path entry : Trees.children(users)) {
      if (!entry.endsWith(installed.getFileName())
          && Files.exists(entry)
          && walls.accessTo(Walls.real(entry)) != Access.HIDDEN) {
        others.put(entry, Walls.real(entry));
      }
    }
    walls.replace(users, Files.createDirectories(copy), Access.WRITE);
    others.forEach((entry, real) -> walls.replace(entry, real, Access.READ));
  }

  WallPlan withoutSecretVariables() {
    return blanking(new OwnFiles(explicit), true, List.of());
  }

  private WallPlan blanking(OwnFiles own, boolean known, List<String> keptVariables) {
    for (String variable : given.keySet()) {
      boolean secret =
          Secrets.isSecret(variable)
              || (known && agents.values().stream().anyMatch(other -> other.isLogin(variable)));
      if (secret
          && !own.mayHave(variable)
          && !explicit.containsKey(variable)
          && !keptVariables.contains(variable)) {
        added.put(variable, "");
      }
    }
    return this;
  }

  /**
   * Guards these paths, and the gateway's own programs and package if their folder is open to the
   * agent.
   */
  WallPlan guarding(List<String> paths) {
    paths.stream().map(Path::of).forEach(walls::guard);
    Stream.of(System.getProperty("stayline.package", ""))
        .filter(path -> path.startsWith("/"))
        .map(Path::of)
        .filter(path -> walls.accessTo(Walls.real(path)) == Access.WRITE)
        .forEach(walls::guard);
    for (String entry : System.getenv().getOrDefault("PATH", "").split(":", -1)) {
      if (entry.startsWith("/") && walls.accessTo(Walls.real(Path.of(entry))) == Access.WRITE) {
        Executables.RUN_OUTSIDE.forEach(name -> walls.guard(Path.of(entry, name)));
      }
    }
    return this;
  }

  /** Both are real paths of the sandbox's own. */
  WallPlan withScratch(Path temporary, Path caches) throws IOException {
    PackageCaches packages =
        new PackageCaches(caches, walls, confiner.mounts(), given, added, this::isGranted);
    packages.addAll();
    boolean mounted = confiner.mounts() && walls.accessTo(TEMPORARY.getFirst()) == Access.HIDDEN;
    // Also where it is mounted from, since Codex's own sandbox looks for it there.
    walls.setExactly(temporary, Access.WRITE);
    if (mounted) {
      TEMPORARY.stream()
          .filter(Files::isDirectory)
          .forEach(shared -> walls.replace(shared, temporary, Access.WRITE));
    } else {
      added.put("CLAUDE_CODE_TMPDIR", temporary.toString());
      added.put("TMPPREFIX", temporary.resolve("zsh").toString());
      packages.append("JAVA_TOOL_OPTIONS", "\"-Djava.io.tmpdir=%s\"".formatted(temporary));
    }
    added.put("TMPDIR", mounted ? "/tmp" : temporary.toString());
    // Even a headless Chromium makes its profile beside the user's.
    added.put("CHROME_CONFIG_HOME", mounted ? "/tmp" : temporary.toString());
    return this;
  }

  /** The keys that would sign are hidden, and a commit must not fail for that. */
  WallPlan signingNothing() {
    String earlier = given.getOrDefault("GIT_CONFIG_COUNT", "");
    int count = earlier.matches("\\d{1,4}") ? Integer.parseInt(earlier) : 0;
    for (String key : List.of("commit.gpgSign", "tag.gpgSign")) {
      added.put("GIT_CONFIG_KEY_" + count, key);
      added.put("GIT_CONFIG_VALUE_" + count++, "false");
    }
    added.put("GIT_CONFIG_COUNT", "" + count);
    return this;
  }

  /** A granted folder has guards of its own, and a guard goes only if that very path is granted. */
  Confined finish() throws IOException {
    for (Map.Entry<Path, Access> grant : granted.entrySet()) {
      if (grant.getValue() == Access.WRITE && Files.isDirectory(grant.getKey())) {
        AutoRunGuards.guardIn(grant.getKey(), walls);
      }
    }
    granted.forEach(walls::allow);
    return new Confined(confiner, walls, added, folder);
  }
}
