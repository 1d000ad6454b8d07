package dev.stayline.core.catalogue;

import dev.stayline.core.access.Device;
import dev.stayline.protocol.operation.Operation;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Decides where a call that has passed all checks is carried out. By default that is here. */
public interface Routing {
  Routing HERE = new Routing() {};

  /** Refuses while this gateway could not know that the device has been revoked. */
  default void requireCurrentDevices(Device device) {}

  default <I extends Record, O extends Record> CompletableFuture<O> run(
      Operation<I, O> operation, I input, Call call, Supplier<CompletableFuture<O>> here) {
    return here.get();
  }
}
