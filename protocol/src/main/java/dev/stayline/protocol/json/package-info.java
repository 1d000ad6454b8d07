/** JSON as Stayline reads and writes it, as trees, records or untouched bytes. */
@NullMarked
package dev.stayline.protocol.json;

import org.jspecify.annotations.NullMarked;
