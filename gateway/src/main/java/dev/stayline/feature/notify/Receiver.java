package dev.stayline.feature.notify;

import dev.stayline.protocol.operation.NotifyOperations.Notice;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * A webhook, or a device's push subscription.
 *
 * @param id the name under which its notices are stored. It holds no secret
 * @param label names it in the log
 * @param post tries once. The result never fails
 */
record Receiver(
    String id, String label, Function<Notice, CompletableFuture<HttpPoster.Answer>> post) {}
