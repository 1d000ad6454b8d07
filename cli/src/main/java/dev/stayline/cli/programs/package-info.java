/** The commands through which other programs use a gateway. */
@NullMarked
package dev.stayline.cli.programs;

import org.jspecify.annotations.NullMarked;
