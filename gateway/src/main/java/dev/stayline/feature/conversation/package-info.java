/** The operations on sessions, their turns, their agents and their connections. */
@NullMarked
package dev.stayline.feature.conversation;

import org.jspecify.annotations.NullMarked;
