/** Worktrees and their branches: making, merging and pushing them. */
@NullMarked
package dev.stayline.ground.git.branch;

import org.jspecify.annotations.NullMarked;
