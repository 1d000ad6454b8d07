/** Runs a command inside walls, with whatever the operating system offers. */
@NullMarked
package dev.stayline.ground.sandbox;

import org.jspecify.annotations.NullMarked;
