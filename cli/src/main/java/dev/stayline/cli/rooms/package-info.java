/** The commands on rooms. */
@NullMarked
package dev.stayline.cli.rooms;

import org.jspecify.annotations.NullMarked;
