/** Lets owners see, try and open the agents' walls, and gives agents a door of their own. */
@NullMarked
package dev.stayline.feature.sandbox;

import org.jspecify.annotations.NullMarked;
