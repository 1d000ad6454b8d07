/**
 * Who is connected: each connection's identity, the sessions that it is in, and sole control. None
 * of it is stored.
 */
@NullMarked
package dev.stayline.binding;

import org.jspecify.annotations.NullMarked;
