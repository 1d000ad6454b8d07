/** Live rooms: the service that keeps their records, and its relay. */
@NullMarked
package dev.stayline.feature.room;

import org.jspecify.annotations.NullMarked;
