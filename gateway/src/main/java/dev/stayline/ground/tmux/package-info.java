/** Terminals on a private tmux server, which outlives the gateway. */
@NullMarked
package dev.stayline.ground.tmux;

import org.jspecify.annotations.NullMarked;
