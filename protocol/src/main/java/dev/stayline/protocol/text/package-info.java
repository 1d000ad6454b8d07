/** Text files as people really have them. */
@NullMarked
package dev.stayline.protocol.text;

import org.jspecify.annotations.NullMarked;
