/** A session's process, from its start inside its walls to its exit. */
@NullMarked
package dev.stayline.core.session.process;

import org.jspecify.annotations.NullMarked;
