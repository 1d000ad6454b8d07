/** Working files as git trees of the gateway's own: what a turn changed, and taking it back. */
@NullMarked
package dev.stayline.ground.git.snapshot;

import org.jspecify.annotations.NullMarked;
