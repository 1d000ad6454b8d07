/** Comments on a session's changes, and the marks for files that have been seen. */
@NullMarked
package dev.stayline.feature.workspace.review;

import org.jspecify.annotations.NullMarked;
