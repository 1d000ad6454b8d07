/** Detached processes that speak through spool files, and so outlive the gateway. */
@NullMarked
package dev.stayline.process;

import org.jspecify.annotations.NullMarked;
