package dev.stayline.room.synthetic;

import dev.stayline.room.moq.Track;
import dev.stayline.room.record.TrackSource;

/** A track that a participant publishes, and the companion for its receipts. */
public record Publication(TrackSource source, Track media, Track receipts) {}
