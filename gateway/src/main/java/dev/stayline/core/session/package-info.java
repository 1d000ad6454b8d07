/**
 * Sessions. {@code Session} is the state machine, {@code SessionRunner} joins one to the journal
 * and to its process, and {@code Sessions} is the way in.
 */
@NullMarked
package dev.stayline.core.session;

import org.jspecify.annotations.NullMarked;
