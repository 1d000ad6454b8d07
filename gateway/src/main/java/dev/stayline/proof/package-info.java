/** The gateway's signing key, and the export of signed transcripts. */
@NullMarked
package dev.stayline.proof;

import org.jspecify.annotations.NullMarked;
