/** Hash chains, signatures, and transcripts that can be checked with no gateway. */
@NullMarked
package dev.stayline.protocol.proof;

import org.jspecify.annotations.NullMarked;
