/** Changes as a person is shown them, and committing or discarding exactly those. */
@NullMarked
package dev.stayline.ground.git.change;

import org.jspecify.annotations.NullMarked;
