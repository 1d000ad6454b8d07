/**
 * The Java client library. {@code StaylineClient} reconnects by itself; {@code Connection} is one
 * connection.
 */
@NullMarked
package dev.stayline.client;

import org.jspecify.annotations.NullMarked;
