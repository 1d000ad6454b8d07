/** Binary frames, and the byte streams that carry them beside JSON. */
@NullMarked
package dev.stayline.protocol.wire;

import org.jspecify.annotations.NullMarked;
