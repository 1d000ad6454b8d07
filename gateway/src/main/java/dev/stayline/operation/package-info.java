/**
 * The catalogue: each declared operation joined to its handler. Doors reach everything through it.
 */
@NullMarked
package dev.stayline.operation;

import org.jspecify.annotations.NullMarked;
