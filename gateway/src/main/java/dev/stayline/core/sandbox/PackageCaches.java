package dev.stayline.core.sandbox;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.ground.sandbox.Walls;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Gives one project's agents caches of their own, from which the user's programs run nothing, and
 * the settings of the user's package managers without their passwords. Blocks.
 *
 * @param folder the project's, a real path. No agent can write in it, only in the folders in it
 * @param given the environment that the process would have
 * @param added the variables that it is to have besides
 * @param granted says whether an owner has opened a real path
 */
record PackageCaches(
    Path folder,
    Walls walls,
    boolean mounts,
    Map<String, String> given,
    Map<String, String> added,
    Predicate<Path> granted) {
  private static final List<String> VARIABLES =
      Secrets.words(
          """
          XDG_CACHE_HOME PIP_CACHE_DIR UV_CACHE_DIR PNPM_HOME YARN_CACHE_FOLDER YARN_GLOBAL_FOLDER COREPACK_HOME
          BUN_INSTALL_CACHE_DIR GOPATH GOMODCACHE GOCACHE GRADLE_USER_HOME MAVEN_USER_HOME NUGET_PACKAGES PUB_CACHE
          """);

  /** From the home folder, each with the variable that names another in its place, if any. */
  private static final Map<String, String> SETTINGS =
      Map.of(
          ".npmrc", "npm_config_userconfig",
          ".config/pip/pip.conf", "PIP_CONFIG_FILE",
          ".pip/pip.conf", "PIP_CONFIG_FILE",
          ".config/uv/uv.toml", "UV_CONFIG_FILE",
          ".yarnrc", "",
          ".yarnrc.yml", "",
          ".bunfig.toml", "");

  private static final Pattern PASSWORDS =
      Pattern.compile(
          "(?im)^.*(_auth\\w*|_password|npmAuth\\w+|\\b(token|password|key))\"?\\s*[=: ].*$"
              + "|(?<=://)[^/@\\s]+@");

  private static final Pattern MAVEN_PASSWORDS =
      Pattern.compile(
          "(?is)<(servers|[\\w.-]*(?:password|passphrase|token|secret)[\\w.-]*)>.*?</\\1>|(?<=://)[^/@\\s<]+@");

  void addAll() throws IOException {
    Path home = walls.userHome();
    Path other = writable("other");
    VARIABLES.forEach(
        name -> added.put(name, other.resolve(name.toLowerCase(Locale.ROOT)).toString()));
    Path browsers =
        Path.of(given.getOrDefault("XDG_CACHE_HOME", home + "/.cache")).resolve("ms-playwright");
    if (Files.isDirectory(browsers) && !given.containsKey("PLAYWRIGHT_BROWSERS_PATH")) {
      added.put("PLAYWRIGHT_BROWSERS_PATH", browsers.toString());
    }
    addNpm(home);
    addCargo(home);
    addMaven(home);
    for (Map.Entry<String, String> file : SETTINGS.entrySet()) {
      Path copy = folder.resolve("settings" + file.getKey().replace('/', '-'));
      if (showWithout(PASSWORDS, home.resolve(file.getKey()), copy) && !file.getValue().isEmpty()) {
        added.put(file.getValue(), copy.toString());
      }
    }
  }

  private Path writable(String name) throws IOException {
    Path cache = Files.createDirectories(folder.resolve(name));
    walls.setExactly(cache, Access.WRITE);
    return cache;
  }

  private void addNpm(Path home) throws IOException {
    Path cache = writable("npm");
    added.put("npm_config_cache", cache.toString());
    added.put("NPM_CONFIG_CACHE", cache.toString());
    if (mounts && !granted.test(Walls.real(home.resolve(".npm")))) {
      // Some agents start their MCP servers, often with npx, with almost no variables.
      walls.replace(Walls.real(home.resolve(".npm")), cache, Access.WRITE);
    }
  }

  private void addCargo(Path home) throws IOException {
    Path own = Path.of(given.getOrDefault("CARGO_HOME", home + "/.cargo"));
    if (Files.isDirectory(own)) {
      Path cache = writable("cargo");
      added.put("CARGO_HOME", cache.toString());
      try {
        Files.createSymbolicLink(cache.resolve("config.toml"), own.resolve("config.toml"));
      } catch (FileAlreadyExistsException _) {
        // An earlier start has made it.
      }
    }
  }

  /** From 3.9 on, Maven also reads what the user's own repository has. */
  private void addMaven(Path home) throws IOException {
    List<String> options = new ArrayList<>();
    options.add("maven.repo.local=" + writable("maven/.m2/repository"));
    options.add("maven.repo.local.tail=" + home.resolve(".m2/repository"));
    if (showWithout(
        MAVEN_PASSWORDS,
        home.resolve(".m2/settings.xml"),
        folder.resolve("maven/.m2/settings.xml"))) {
      options.add("user.home=" + folder.resolve("maven"));
    }
    // Maven's script splits its variable at every space. Java reads quotes in its own.
    boolean spaces = options.stream().anyMatch(option -> option.contains(" "));
    options.forEach(option ->
        append(
            spaces ? "JAVA_TOOL_OPTIONS" : "MAVEN_OPTS",
            (spaces ? "\"-D%s\"" : "-D%s").formatted(option)));
  }

  void append(String variable, String word) {
    added.put(
        variable,
        (added.getOrDefault(variable, given.getOrDefault(variable, "")) + " " + word).strip());
  }

  /**
   * Hides a file that has passwords behind a copy that has none, and says whether it has done so.
   */
  private boolean showWithout(Pattern passwords, Path file, Path copy) throws IOException {
    String text = Repositories.textOf(file);
    String clean = passwords.matcher(text).replaceAll("");
    Path real = Walls.real(file);
    if (clean.equals(text) || granted.test(real)) {
      return false;
    }
    if (!Repositories.textOf(copy).equals(clean) || Files.notExists(copy)) {
      PrivateFile.write(copy, clean);
    }
    walls.setExactly(copy, Access.READ);
    if (mounts) {
      walls.replace(real, copy, Access.READ);
    } else {
      walls.setExactly(real, Access.HIDDEN);
    }
    return true;
  }
}
