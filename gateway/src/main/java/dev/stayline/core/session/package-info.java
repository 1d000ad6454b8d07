/**
 * Sessions. {@code Sessions} is the way in, {@code Session} is the state machine, and {@code
 * SessionRunner} joins one to the journal and to its process. The machine's parts are in the
 * folders below, each of which uses only those after it: task, turn, process, history, state.
 */
@NullMarked
package dev.stayline.core.session;

import org.jspecify.annotations.NullMarked;
