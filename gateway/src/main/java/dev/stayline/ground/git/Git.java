package dev.stayline.ground.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Confined;
import dev.stayline.ground.sandbox.Wall;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Git in one folder, with its variables, settings and walls. Immutable, and running it blocks. */
public record Git(
    String searchPath,
    Path scratch,
    Path folder,
    Map<String, String> environment,
    Map<String, String> settings,
    Reach reach) {
  static final int MAX_OUTPUT_BYTES = 16 << 20;

  /**
   * Where git is confined.
   *
   * @param more the gateway's own folders that it is given besides
   */
  public record Reach(GitWalls walls, GitWalls.Use use, Map<Path, Access> more) {}

  /**
   * What git said.
   *
   * @param cut whether there was more than is kept, in which case git was ended
   */
  @SuppressWarnings("ArrayRecordComponent") // It is large, and read once.
  public record Output(int status, byte[] bytes, boolean cut, String error) {
    public Output orFail() {
      if (status != 0 && !cut) {
        String said = error.isBlank() ? Excerpt.of(line(), 1000) : error.strip();
        throw ErrorCode.GIT_FAILED.because(
            "git failed: %s", said.isEmpty() ? "status " + status : said);
      }
      return this;
    }

    /** Returns the text without its last line feed. */
    public String line() {
      return new String(
          bytes,
          0,
          bytes.length - (bytes.length > 0 && bytes[bytes.length - 1] == '\n' ? 1 : 0),
          UTF_8);
    }

    public GitFields fields() {
      return new GitFields(bytes);
    }

    /** As {@link #names}, with one character for each byte. */
    public List<String> rawNames() {
      return Pattern.compile("\0")
          .splitAsStream(new String(bytes, ISO_8859_1))
          .filter(name -> !name.isEmpty())
          .toList();
    }

    /** Returns each field that ends with a zero byte. */
    public List<String> names() {
      List<String> names = new ArrayList<>();
      for (GitFields fields = fields(); fields.hasNext(); ) {
        names.add(fields.next());
      }
      return names;
    }
  }

  public Git(String searchPath, Path scratch) {
    this(
        searchPath,
        scratch,
        scratch,
        Map.of("GIT_TERMINAL_PROMPT", "0", "GIT_EDITOR", ":", "LANGUAGE", "en"),
        // Or files that anybody may write into a workspace could be taken for a repository's own.
        Map.of("safe.bareRepository", "explicit"),
        new Reach(GitWalls.NONE, GitWalls.Use.WRITING, Map.of()));
  }

  public Git in(Path other) {
    return new Git(searchPath, scratch, other, environment, settings, reach);
  }

  public Git withEnvironment(Map<String, String> more) {
    return new Git(searchPath, scratch, folder, merged(environment, more), settings, reach);
  }

  /** These overrule every configuration file. */
  public Git withSettings(Map<String, String> more) {
    return new Git(searchPath, scratch, folder, environment, merged(settings, more), reach);
  }

  public Git inside(GitWalls walls) {
    return with(new Reach(walls, reach.use(), Map.of()));
  }

  /** Returns a git with no walls, for a folder that no agent has had a hand in. */
  public Git unconfinedIn(Path trusted) {
    return inside(GitWalls.NONE).in(trusted);
  }

  /** Returns a git that runs filters and no hooks, and may change guarded files. */
  public Git updating() {
    return with(new Reach(reach.walls(), GitWalls.Use.UPDATING, reach.more()))
        .withSettings(
            Map.of(
                "core.hooksPath",
                "/dev/null",
                "core.fsmonitor",
                "false",
                "gc.auto",
                "0",
                "maintenance.auto",
                "false"));
  }

  /** Returns those of these paths in its folder that an agent there may not write. Blocks. */
  public List<String> guardedAmong(List<String> paths) throws IOException {
    Walls walls = reach.walls().of(GitWalls.Use.WRITING).map(Confined::walls).orElse(null);
    Path top = Walls.real(folder);
    return walls == null
        ? List.of()
        : paths.stream()
            .filter(path -> walls.nearest(top.resolve(path)).filter(Wall::guarded).isPresent())
            .toList();
  }

  /**
   * Lets it into a folder that its walls would close. No agent may be able to choose that folder.
   */
  public Git reaching(Path folder, Access access) {
    return with(
        new Reach(reach.walls(), reach.use(), merged(reach.more(), Map.of(folder, access))));
  }

  private Git with(Reach other) {
    return new Git(searchPath, scratch, folder, environment, settings, other);
  }

  boolean isConfined() throws IOException {
    return reach.walls().of(reach.use()).isPresent();
  }

  static <K, V> Map<K, V> merged(Map<K, V> first, Map<K, V> second) {
    Map<K, V> both = new HashMap<>(first);
    both.putAll(second);
    return both;
  }

  /**
   * Returns a git that takes no lock, fetches nothing, and runs no hook or file monitor. Filters
   * are {@link Repository}'s to turn off.
   */
  public Git passive() {
    return with(new Reach(reach.walls(), GitWalls.Use.READING, reach.more()))
        .withEnvironment(
            Map.of(
                "GIT_OPTIONAL_LOCKS", "0", "GIT_NO_LAZY_FETCH", "1", "GIT_ALLOW_PROTOCOL", "none"))
        .withSettings(
            Map.of(
                "core.hooksPath",
                "/dev/null",
                "core.fsmonitor",
                "false",
                "core.quotePath",
                "false"));
  }

  /** A new folder, which closing deletes. */
  public record TemporaryFolder(Path path) implements Closeable {
    @Override
    public void close() throws IOException {
      Trees.delete(path);
    }
  }

  /** Returns a git whose index is a file in that folder. */
  public Git withIndexIn(TemporaryFolder own) {
    return reaching(own.path(), Access.WRITE)
        .withEnvironment(Map.of("GIT_INDEX_FILE", own.path().resolve("index").toString()));
  }

  public TemporaryFolder temporaryFolder() throws IOException {
    return new TemporaryFolder(Files.createTempDirectory(scratch, "git"));
  }

  /** Runs a command that must succeed, and returns what it said, without the last line feed. */
  public String line(String... arguments) throws IOException, InterruptedException {
    return run(arguments).orFail().line();
  }

  public Output run(String... arguments) throws IOException, InterruptedException {
    return feed(new byte[0], List.of(arguments));
  }

  public Output run(List<String> arguments, List<String> pathspecs)
      throws IOException, InterruptedException {
    return feed(
        new byte[0], Stream.of(arguments, List.of("--"), pathspecs).flatMap(List::stream).toList());
  }

  public Output feed(byte[] input, List<String> arguments)
      throws IOException, InterruptedException {
    return runOther(input, commandOf(arguments));
  }

  /** Returns git's program with these arguments. */
  public List<String> commandOf(List<String> arguments) throws IOException, InterruptedException {
    return Stream.concat(
            Stream.of(GitVersion.requireProgram(searchPath).toString()), arguments.stream())
        .toList();
  }

  /** Runs any program in git's place, with the same folder, variables and walls. */
  public Output runOther(byte[] input, List<String> command)
      throws IOException, InterruptedException {
    return new GitProcess(this)
        .execute(
            input,
            command,
            MAX_OUTPUT_BYTES,
            (status, out, error) -> {
              try (InputStream said = new FileInputStream(out)) {
                return new Output(
                    status,
                    said.readNBytes((int) Math.min(out.length(), MAX_OUTPUT_BYTES)),
                    out.length() > MAX_OUTPUT_BYTES,
                    error);
              }
            });
  }

  /** Gives git raw names or lines, each ended by a zero byte. */
  public Output feedRaw(Collection<String> rawFields, List<String> arguments)
      throws IOException, InterruptedException {
    return feed(
        rawFields.stream().map(field -> field + "\0").collect(joining()).getBytes(ISO_8859_1),
        arguments);
  }

  /** Returns the wanted few of a listing that may be too long to hold, as raw fields. */
  public List<String> select(List<String> arguments, Predicate<String> wanted)
      throws IOException, InterruptedException {
    return new GitProcess(this)
        .execute(
            new byte[0],
            commandOf(arguments),
            Long.MAX_VALUE,
            (status, out, error) -> {
              new Output(status, new byte[0], false, error).orFail();
              try (Scanner fields = new Scanner(out, ISO_8859_1)) {
                return fields.useDelimiter("\0").tokens().filter(wanted).toList();
              }
            });
  }
}
