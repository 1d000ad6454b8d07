/** A task's way through a worktree of its own, from its making to its merge and removal. */
@NullMarked
package dev.stayline.feature.workspace.worktree;

import org.jspecify.annotations.NullMarked;
