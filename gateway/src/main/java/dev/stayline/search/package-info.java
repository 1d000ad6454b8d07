/** Full-text search of what has been said in all sessions. */
@NullMarked
package dev.stayline.search;

import org.jspecify.annotations.NullMarked;
