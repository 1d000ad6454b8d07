/** The system's git, run so that reading a repository runs none of its code. */
@NullMarked
package dev.stayline.ground.git;

import org.jspecify.annotations.NullMarked;
