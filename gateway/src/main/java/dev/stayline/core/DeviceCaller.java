package dev.stayline.core;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.Operation;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * Calls operations in a device's name, so that every check of access holds as if it had called.
 * Blocks.
 */
public record DeviceCaller(Catalogue catalogue, Device device) {
  /** After these, the same call may well succeed. */
  private static final Set<ErrorCode> PASSING =
      Set.of(
          ErrorCode.STORAGE_FAILED,
          ErrorCode.STOPPING,
          ErrorCode.HOST_UNREACHABLE,
          ErrorCode.HOST_DRAINING,
          ErrorCode.CONNECTION_LOST,
          ErrorCode.CANCELLED,
          ErrorCode.QUEUE_FULL);

  public static DeviceCaller of(Core core, String deviceId) {
    return new DeviceCaller(
        core.catalogue(),
        core.devices()
            .acting(deviceId)
            .orElseThrow(() ->
                ErrorCode.UNAUTHENTICATED.because(
                    "Its author's device has been revoked, suspended or has expired")));
  }

  public <I extends Record, O extends Record> O call(Operation<I, O> operation, I input) {
    return await(catalogue.call(operation, () -> input, new Call(device, null)));
  }

  /** Every failure is thrown as a {@link StaylineException}. */
  public static <T> T await(CompletableFuture<T> work) {
    try {
      return work.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorCode.STOPPING.because("The gateway is stopping; try again when it is back");
    } catch (ExecutionException | CancellationException e) {
      throw new StaylineException(Catalogue.failureOf(requireNonNullElse(e.getCause(), e)));
    }
  }

  public static boolean mayPass(StaylineException failure) {
    return PASSING.stream().anyMatch(failure::is);
  }
}
