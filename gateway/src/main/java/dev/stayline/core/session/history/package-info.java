/** A session's earlier turns, and how an agent comes to know them. */
@NullMarked
package dev.stayline.core.session.history;

import org.jspecify.annotations.NullMarked;
