/** Work with nobody there: checks, pauses, bounds, and counting what is used. */
@NullMarked
package dev.stayline.core.session.task;

import org.jspecify.annotations.NullMarked;
