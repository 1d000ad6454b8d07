/** Clients that stay connected, the sessions that they are in, and who has control. */
@NullMarked
package dev.stayline.core.connection;

import org.jspecify.annotations.NullMarked;
