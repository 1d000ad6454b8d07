/** Moving a conversation between agents, and in and out of their own programs. */
@NullMarked
package dev.stayline.feature.handover;

import org.jspecify.annotations.NullMarked;
