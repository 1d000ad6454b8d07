/** What all commands share. */
@NullMarked
package dev.stayline.cli.common;

import org.jspecify.annotations.NullMarked;
