/** Paths and files as the operating system has them. */
@NullMarked
package dev.stayline.ground.disk;

import org.jspecify.annotations.NullMarked;
