package dev.stayline.core.catalogue;

import dev.stayline.core.access.Device;
import dev.stayline.protocol.operation.Operation;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Decides where a call that has passed all checks is carried out. */
public interface Routing {
  /** For a gateway that has its store to itself. */
  Routing HERE =
      new Routing() {
        @Override
        public void requireAbleToJudge(Device device) {}

        @Override
        public <I extends Record, O extends Record> CompletableFuture<O> run(
            Operation<I, O> operation, I input, Call call, Supplier<CompletableFuture<O>> here) {
          return here.get();
        }
      };

  /** Refuses while this gateway could not know that the device has been revoked. */
  void requireAbleToJudge(Device device);

  <I extends Record, O extends Record> CompletableFuture<O> run(
      Operation<I, O> operation, I input, Call call, Supplier<CompletableFuture<O>> here);
}
