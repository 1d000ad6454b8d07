/** Reading sessions: pages of history, snapshots, and subscriptions that follow the journal. */
@NullMarked
package dev.stayline.core.feed;

import org.jspecify.annotations.NullMarked;
