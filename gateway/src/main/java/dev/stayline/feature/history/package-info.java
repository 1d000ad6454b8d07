/** What has been said in sessions: pages of events, transcripts, search and signed exports. */
@NullMarked
package dev.stayline.feature.history;

import org.jspecify.annotations.NullMarked;
