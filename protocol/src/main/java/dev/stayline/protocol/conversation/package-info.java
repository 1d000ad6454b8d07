/** The one fold of a session's events into messages, tool calls, plans and subagents. */
@NullMarked
package dev.stayline.protocol.conversation;

import org.jspecify.annotations.NullMarked;
