/** Passes a browser's requests on to a session's development server. */
@NullMarked
package dev.stayline.door.preview;

import org.jspecify.annotations.NullMarked;
