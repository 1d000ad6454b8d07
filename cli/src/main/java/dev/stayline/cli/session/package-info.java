/** The commands that start, follow and steer sessions. */
@NullMarked
package dev.stayline.cli.session;

import org.jspecify.annotations.NullMarked;
