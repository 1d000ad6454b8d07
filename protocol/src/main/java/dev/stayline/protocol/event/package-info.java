/** The entries of a session's journal, and the hash chain over them. */
@NullMarked
package dev.stayline.protocol.event;

import org.jspecify.annotations.NullMarked;
