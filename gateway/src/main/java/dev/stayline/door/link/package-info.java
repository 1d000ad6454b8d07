/** A JSON-RPC connection on any carrier: framing, bounds, heartbeats and clean-up. */
@NullMarked
package dev.stayline.door.link;

import org.jspecify.annotations.NullMarked;
