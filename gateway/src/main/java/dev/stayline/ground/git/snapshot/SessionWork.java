package dev.stayline.ground.git.snapshot;

import org.jspecify.annotations.Nullable;

/**
 * What a session's turns have changed, as git objects. A session stores its own, so these names are
 * a stored format.
 *
 * @param base the tree of {@code tip} as it would be without the turns: it takes in the edits that
 *     were made between them
 * @param tip the tree after the last turn that changed anything, and the work that others had taken
 *     out of it by then
 * @param turns a blob with a line for each recent turn: its tree before, and its tree after
 */
public record SessionWork(String base, String tip, @Nullable String turns) {
  public static SessionWork none(String tree) {
    return new SessionWork(tree, tree, null);
  }
}
