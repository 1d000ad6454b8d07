/** Reads shell commands. */
@NullMarked
package dev.stayline.ground.shell;

import org.jspecify.annotations.NullMarked;
