/** Subprocesses that add methods, events and channels to the gateway. */
@NullMarked
package dev.stayline.module;

import org.jspecify.annotations.NullMarked;
