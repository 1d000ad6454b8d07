/** Processes that a client starts and talks to line by line. */
@NullMarked
package dev.stayline.feature.rawprocess;

import org.jspecify.annotations.NullMarked;
