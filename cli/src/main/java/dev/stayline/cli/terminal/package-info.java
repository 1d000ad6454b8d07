/** Commands for a session's terminals and ports. */
@NullMarked
package dev.stayline.cli.terminal;

import org.jspecify.annotations.NullMarked;
