/**
 * The protocols through which operations and events are reached. They translate; no rules live
 * here.
 */
@NullMarked
package dev.stayline.door;

import org.jspecify.annotations.NullMarked;
