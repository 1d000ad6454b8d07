package dev.stayline.feature.notify;

import dev.stayline.protocol.operation.NotifyOperations.Notice;
import java.util.concurrent.CompletableFuture;

/** A webhook, or a device's push subscription. Its {@code toString} names it in the log. */
interface Receiver {
  /** Returns the name under which its notices are stored. It holds no secret. */
  String id();

  /** Tries once. The result never fails. */
  CompletableFuture<HttpPoster.Answer> post(Notice notice);
}
