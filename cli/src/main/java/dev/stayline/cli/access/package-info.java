/** The commands that let devices in and out. */
@NullMarked
package dev.stayline.cli.access;

import org.jspecify.annotations.NullMarked;
