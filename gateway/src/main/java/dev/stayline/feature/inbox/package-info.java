/** What needs a person, across all sessions. */
@NullMarked
package dev.stayline.feature.inbox;

import org.jspecify.annotations.NullMarked;
