/** The heap and the threads that all connections and agents share, and whether they still work. */
@NullMarked
package dev.stayline.ground.capacity;

import org.jspecify.annotations.NullMarked;
