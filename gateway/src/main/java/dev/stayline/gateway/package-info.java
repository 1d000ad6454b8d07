/** Puts the parts together, and owns their threads and files. */
@NullMarked
package dev.stayline.gateway;

import org.jspecify.annotations.NullMarked;
