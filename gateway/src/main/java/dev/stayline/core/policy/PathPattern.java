package dev.stayline.core.policy;

import dev.stayline.ground.disk.RealPath;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * A pattern of absolute paths. In a name, {@code *} is any text; {@code **} is any number of
 * folders. One that ends in a plain name also covers all that is below it.
 */
final class PathPattern {
  /** The part before any wildcard, which is taken literally. */
  private final Path start;

  private final List<String> rest;

  PathPattern(String pattern, Path folder) {
    String expanded = RealPath.expandHome(pattern);
    List<String> names =
        Pattern.compile("/")
            .splitAsStream(expanded)
            .filter(name -> !name.isEmpty() && !name.equals("."))
            .toList();
    List<String> plain = names.stream().takeWhile(name -> !name.contains("*")).toList();
    start = folder.resolve(expanded.startsWith("/") ? "/" : "").resolve(String.join("/", plain));
    rest = new ArrayList<>(names.subList(plain.size(), names.size()));
    if (rest.isEmpty() || !rest.getLast().contains("*")) {
      rest.add("**");
    }
  }

  private PathPattern(Path start, List<String> rest) {
    this.start = start;
    this.rest = rest;
  }

  /**
   * Returns all that a denial may mean by a pattern: also what is below a match, where its links
   * lead, and for a bare name or a leading {@code **} that name in any folder at all. Blocks.
   */
  static List<PathPattern> widely(String pattern, Path folder) {
    PathPattern below = new PathPattern(pattern + "/**", folder);
    PathPattern linked = new PathPattern(RealPath.of(below.start).orElse(below.start), below.rest);
    boolean anywhere = pattern.startsWith("**/") || pattern.matches("(?!\\.?/?$|~/?$)[^/]+/?");
    return anywhere
        ? List.of(below, linked, new PathPattern("/**/" + pattern + "/**", folder))
        : List.of(below, linked);
  }

  boolean matches(Path path) {
    int skipped = start.getNameCount();
    return path.startsWith(start)
        && wildcards(
            rest.size(),
            path.getNameCount() - skipped,
            i -> rest.get(i).equals("**"),
            (i, j) -> nameMatches(rest.get(i), path.getName(skipped + j).toString()));
  }

  static boolean nameMatches(String pattern, String name) {
    return wildcards(
        pattern.length(),
        name.length(),
        i -> pattern.charAt(i) == '*',
        (i, j) -> pattern.charAt(i) == name.charAt(j));
  }

  /**
   * Goes back only to the last star, so that no pattern takes exponential time, as a regular
   * expression could.
   */
  private static boolean wildcards(
      int patternLength, int length, IntPredicate isStar, BiPredicate<Integer, Integer> same) {
    int at = 0;
    int star = -1;
    int starEnd = 0;
    for (int i = 0; i < length; ) {
      if (at < patternLength && isStar.test(at)) {
        star = at++;
        starEnd = i;
      } else if (at < patternLength && same.test(at, i)) {
        at++;
        i++;
      } else if (star >= 0) {
        at = star + 1;
        i = ++starEnd;
      } else {
        return false;
      }
    }
    return IntStream.range(at, patternLength).allMatch(isStar);
  }
}
