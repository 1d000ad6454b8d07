/** Going back to an earlier turn: in the same session, or in a fork of it. */
@NullMarked
package dev.stayline.feature.workspace.rewind;

import org.jspecify.annotations.NullMarked;
