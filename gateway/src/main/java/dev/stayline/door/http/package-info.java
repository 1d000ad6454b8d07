/** Operations as HTTP routes, and the upgrade to WebSocket. */
@NullMarked
package dev.stayline.door.http;

import org.jspecify.annotations.NullMarked;
