/** Detached processes that speak through spool files, and so outlive the gateway. */
@NullMarked
package dev.stayline.ground.process;

import org.jspecify.annotations.NullMarked;
