/** The files that sessions work on, reached so that no path leads outside them. */
@NullMarked
package dev.stayline.feature.workspace;

import org.jspecify.annotations.NullMarked;
