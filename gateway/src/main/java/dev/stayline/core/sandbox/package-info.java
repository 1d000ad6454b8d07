/** Decides which walls an agent, and all that runs on its behalf, is given. */
@NullMarked
package dev.stayline.core.sandbox;

import org.jspecify.annotations.NullMarked;
