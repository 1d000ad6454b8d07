/** Commands that go back in a conversation, or move it to another agent or program. */
@NullMarked
package dev.stayline.cli.history;

import org.jspecify.annotations.NullMarked;
