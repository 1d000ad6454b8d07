/**
 * Channels between two connections. The gateway checks and relays their frames, and stores none.
 */
@NullMarked
package dev.stayline.core.channel;

import org.jspecify.annotations.NullMarked;
