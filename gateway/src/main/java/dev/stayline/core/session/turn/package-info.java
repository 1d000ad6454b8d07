/** A prompt's way through the queue and its turn, with its questions and its changes. */
@NullMarked
package dev.stayline.core.session.turn;

import org.jspecify.annotations.NullMarked;
