/** Subprocesses that add methods, events and channels to the gateway. */
@NullMarked
package dev.stayline.feature.module;

import org.jspecify.annotations.NullMarked;
