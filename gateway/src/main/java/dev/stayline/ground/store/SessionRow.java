package dev.stayline.ground.store;

import dev.stayline.protocol.operation.SessionSummary;
import org.jspecify.annotations.Nullable;

/**
 * Where a session stands after a commit.
 *
 * @param head of the hash chain, after the event {@code summary.lastSeq()}
 * @param outputOffset how much of the process's output has been taken in
 */
public record SessionRow(
    SessionSummary summary, String head, @Nullable String processId, long outputOffset) {}
