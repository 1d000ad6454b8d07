/** The interactive conversation. */
@NullMarked
package dev.stayline.cli.chat;

import org.jspecify.annotations.NullMarked;
