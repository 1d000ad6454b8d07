package dev.stayline.core.policy;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The places that hold the gateway's keys and state. No rule allows a request that may reach one,
 * so a person is asked. A session's own worktree and attachments are not private, though they lie
 * in the home. Every method blocks, since links are followed as they are now.
 */
public final class PrivatePaths {
  static final PrivatePaths NONE = new PrivatePaths(List.of(), _ -> Stream.of());

  /** A request that names more than this is not looked through, and so is not allowed. */
  private static final int MAX_NAMES = 10_000;

  /**
   * Through these a process's files and variables can be reached, and they lead elsewhere for the
   * agent than for the gateway.
   */
  private static final Pattern OF_A_PROCESS =
      Pattern.compile("(?s)/proc/(self|thread-self|[\\d*][^/]*)/.*");

  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\{?(HOME|STAYLINE_HOME|XDG_STATE_HOME|PWD)\\b}?");

  /** The inputs of an edit that hold the text which it writes. */
  private static final Pattern WRITTEN_TEXT =
      Pattern.compile("(?i).*(content|text|string|str|patch|diff|source|body|line)s?");

  /** The session that asks. */
  record Asker(String sessionId, Path folder) {}

  private final List<Path> places;
  private final Function<Asker, Stream<Path>> ownPlaces;

  private PrivatePaths(List<Path> places, Function<Asker, Stream<Path>> ownPlaces) {
    this.places = places;
    this.ownPlaces = ownPlaces;
  }

  /** {@code places} are the home, and files and folders outside it such as providers' key files. */
  public static PrivatePaths of(Home home, Path worktrees, List<Path> places) {
    return new PrivatePaths(
        Stream.concat(Stream.of(home.folder()), places.stream()).distinct().toList(),
        asker ->
            Stream.concat(
                forms(home.path(HomeEntry.SESSIONS))
                    .map(sessions -> sessions.resolve(asker.sessionId()).resolve("attachments")),
                forms(worktrees)
                    .flatMap(all ->
                        forms(asker.folder())
                            .filter(folder -> folder.startsWith(all) && !folder.equals(all))
                            .map(folder -> all.resolve(folder.getName(all.getNameCount()))))));
  }

  /**
   * Says whether a request names a private place, something in one, or a folder above one.
   *
   * @param updates the tool call's, in whose inputs and titles any text may be a path
   */
  boolean mayBeReachedBy(ToolUse use, List<JsonNode> updates, Asker asker) {
    if (places.isEmpty()) {
      return false;
    }
    List<String> names = namesIn(use, updates, asker).distinct().limit(MAX_NAMES + 1).toList();
    List<Path> closed = places.stream().flatMap(PrivatePaths::forms).toList();
    List<Path> own = ownPlaces.apply(asker).toList();
    List<Path> bases =
        Stream.concat(
                Stream.of(asker.folder()),
                Stream.ofNullable(use.folder())
                    .flatMap(
                        folder -> Matching.parse(asker.folder(), expand(folder, asker)).stream()))
            .toList();
    return names.size() > MAX_NAMES
        || bases.stream()
            .flatMap(PrivatePaths::forms)
            .anyMatch(base ->
                closed.stream().anyMatch(base::startsWith)
                    && own.stream().noneMatch(base::startsWith))
        || names.stream()
            .flatMap(name ->
                bases.stream().flatMap(base -> Matching.parse(base, expand(name, asker)).stream()))
            .flatMap(PrivatePaths::forms)
            .anyMatch(path ->
                OF_A_PROCESS.matcher(path.toString()).matches()
                    || closed.stream()
                        .anyMatch(place -> overlap(path, place) && !isOwn(path, place, own)));
  }

  /** A key file that lies in the session's own worktree is private all the same. */
  private static boolean isOwn(Path path, Path place, List<Path> own) {
    return own.stream().anyMatch(folder -> path.startsWith(folder) && !place.startsWith(folder));
  }

  private static Stream<String> namesIn(ToolUse use, List<JsonNode> updates, Asker asker) {
    if (use.command() != null) {
      return Stream.concat(
          use.paths().stream(),
          new ShellCommand(expandVariables(use.command(), asker)).possiblePaths());
    }
    boolean edits = use.kind().equals("edit") && !use.paths().isEmpty();
    Stream<String> others =
        updates.stream()
            .flatMap(update ->
                Stream.concat(
                    textsIn(update.path("rawInput"), edits),
                    use.paths().isEmpty()
                        ? pathsInTitle(Json.text(update, "title", ""))
                        : Stream.of()))
            .filter(text -> text.matches("(/|~|\\$|\\.\\./|file:).*"));
    return Stream.of(
            use.paths().stream(),
            others,
            Stream.of(".").filter(_ -> use.kind().equals("search") && use.paths().isEmpty()))
        .flatMap(Function.identity());
  }

  /** Some agents name a file only there. Its path may have spaces, and so may run to the end. */
  private static Stream<String> pathsInTitle(String title) {
    return Stream.concat(
            new ShellCommand(title).words(), Stream.of(title.replaceFirst("^\\w+ ", "")))
        .filter(word -> !word.matches("/[/*]*"));
  }

  private static Stream<String> textsIn(JsonNode node, boolean edits) {
    if (node.isString()) {
      return Stream.of(node.stringValue());
    }
    Stream<JsonNode> members =
        node.isObject()
            ? node.propertyStream()
                .filter(member -> !edits || !WRITTEN_TEXT.matcher(member.getKey()).matches())
                .map(Map.Entry::getValue)
            : node.valueStream();
    return members.flatMap(member -> textsIn(member, edits));
  }

  private static String expand(String name, Asker asker) {
    String path = name;
    if (name.startsWith("file:")) {
      try {
        path = requireNonNullElse(new URI(name).getPath(), name);
      } catch (URISyntaxException notEscaped) {
        path = name.substring("file:".length());
      }
    }
    return RealPath.expandHome(
        expandVariables(path, asker)
            .replaceFirst("^~" + Pattern.quote(System.getProperty("user.name")) + "(?=/|$)", "~"));
  }

  /** Agents inherit the gateway's variables. */
  private static String expandVariables(String text, Asker asker) {
    return VARIABLE
        .matcher(text)
        .replaceAll(variable ->
            Matcher.quoteReplacement(
                (variable.group(1).equals("PWD")
                    ? asker.folder().toString()
                    : System.getenv().getOrDefault(variable.group(1), variable.group()))));
  }

  /** Returns a path as it is written, and where it leads. */
  private static Stream<Path> forms(Path path) {
    return Stream.concat(Stream.of(path.normalize()), RealPath.of(path).stream()).distinct();
  }

  /**
   * Says whether a path, which may have a shell's wildcards, is above, at or below a place. Some
   * disks ignore case.
   */
  private static boolean overlap(Path path, Path place) {
    for (int i = 0; i < Math.min(path.getNameCount(), place.getNameCount()); i++) {
      String name = path.getName(i).toString().toLowerCase(Locale.ROOT);
      if (name.equals("**")) {
        return true;
      }
      if (!PathPattern.nameMatches(
          name.replaceAll("\\?|\\[[^\\]]*]", "*"),
          place.getName(i).toString().toLowerCase(Locale.ROOT))) {
        return false;
      }
    }
    return true;
  }
}
