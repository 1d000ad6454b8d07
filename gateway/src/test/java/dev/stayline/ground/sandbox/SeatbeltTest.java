package dev.stayline.ground.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The profile cannot be run here. These read it as Seatbelt does, where the last match wins. */
class SeatbeltTest {
  private static final Pattern RULE =
      Pattern.compile(
          "(?m)^\\((allow|deny) (file-[a-z* -]+?)(?: \\((subpath|literal) \"((?:[^\"\\\\]|\\\\.)*)\"\\))?\\)$");

  private static final Path HOME = Path.of("/Users/a \"quoted\\ name");

  private final Walls walls =
      new Walls(HOME, List.of())
          .setExactly(HOME.resolve(".ssh"), Access.HIDDEN)
          .setExactly(HOME.resolve("state"), Access.HIDDEN)
          .setExactly(HOME.resolve("state/worktrees/own"), Access.WRITE)
          .setExactly(HOME.resolve("shop"), Access.WRITE)
          .guard(HOME.resolve("shop/.git/hooks"))
          .guard(HOME.resolve("shop/.mcp.json"));

  private boolean allows(String operation, Path path) {
    return RULE.matcher(Seatbelt.profile(walls))
        .results()
        .filter(rule ->
            rule.group(2).contains(operation)
                || (operation.startsWith("file-write") && rule.group(2).equals("file-write*")))
        .filter(rule -> {
          Path named =
              rule.group(4) == null ? null : Path.of(rule.group(4).replaceAll("\\\\(.)", "$1"));
          return named == null
              || (rule.group(3).equals("subpath") ? path.startsWith(named) : path.equals(named));
        })
        .reduce((_, later) -> later)
        .map(rule -> rule.group(1).equals("allow"))
        .orElse(true);
  }

  @ParameterizedTest
  @CsvSource({
    ".zshrc,READ",
    ".ssh/id,HIDDEN",
    "state/signing.key,HIDDEN",
    "state/worktrees/other/a,HIDDEN",
    "state/worktrees/own/a,WRITE",
    "shop/a,WRITE",
    "shop-too/a,READ",
    "shop/.git/index,WRITE",
    "shop/.git/hooks/pre-push,READ",
    "shop/.mcp.json,READ"
  })
  void itGivesEachPathItsAccess(String name, Access access) {
    assertThat(allows("file-read-data", HOME.resolve(name))).isEqualTo(access != Access.HIDDEN);
    assertThat(allows("file-write-create", HOME.resolve(name))).isEqualTo(access == Access.WRITE);
  }

  @Test
  void aFolderAboveAWallCannotBeRenamedAndNoNameBreaksOutOfItsQuotes() {
    assertThat(allows("file-write-unlink", HOME.resolve("shop/.git"))).isFalse();
    assertThat(allows("file-write-unlink", HOME.resolve("shop/.git/index"))).isTrue();
    assertThat(Seatbelt.profile(walls).replaceAll("\"([^\"\\\\]|\\\\.)*\"", "").lines())
        .allSatisfy(line ->
            assertThat(line)
                .doesNotContain("\"", "quoted")
                .matches(each ->
                    each.toString().replace("(", "").length()
                        == each.toString().replace(")", "").length()));
  }
}
