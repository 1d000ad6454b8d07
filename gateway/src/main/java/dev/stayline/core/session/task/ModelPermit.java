package dev.stayline.core.session.task;

import dev.stayline.protocol.operation.None;
import java.util.concurrent.CompletableFuture;

/**
 * Permission for one call to a provider.
 *
 * @param bytesLeft how large the reply may be
 * @param revoked completes when the turn is cancelled, or the process ends
 */
public record ModelPermit(
    long callId, String provider, long bytesLeft, CompletableFuture<None> revoked) {}
