package dev.stayline.cli.common;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.operation.SessionSummary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A git checkout on this machine, found by its {@code .git} and without running git.
 *
 * @param main for a linked worktree, the top of the checkout that it was made from
 */
record Checkout(Path top, @Nullable Path main) {
  private static final Pattern LINK = Pattern.compile("gitdir: (.*)/\\.git/worktrees/[^/]+\\s*");

  /** Returns the checkout that a folder is in. */
  static Optional<Checkout> around(Path folder) {
    return RealPath.of(folder.toAbsolutePath())
        .flatMap(Trees::checkoutAround)
        .map(top -> new Checkout(top, mainOf(top)));
  }

  private static @Nullable Path mainOf(Path top) {
    try {
      Matcher link = LINK.matcher(Files.readString(top.resolve(".git")));
      return link.matches() ? top.resolve(link.group(1)).toRealPath() : null;
    } catch (IOException aFolderOrGone) {
      return null;
    }
  }

  /** Says whether a session works here, or in the worktree that was made for it from here. */
  boolean isWhereWorks(SessionSummary session) {
    return around(Path.of(session.cwd()))
        .filter(its ->
            its.top.equals(top) || (top.equals(its.main) && its.top.endsWith(session.sessionId())))
        .isPresent();
  }
}
