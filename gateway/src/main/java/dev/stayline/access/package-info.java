/** Devices and their tokens. */
@NullMarked
package dev.stayline.access;

import org.jspecify.annotations.NullMarked;
