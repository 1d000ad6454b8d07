/**
 * Clients that stay connected: the sessions that they are in, who has control, and the channels
 * between them.
 */
@NullMarked
package dev.stayline.core.connection;

import org.jspecify.annotations.NullMarked;
