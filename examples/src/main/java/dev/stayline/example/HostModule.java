package dev.stayline.example;

import dev.stayline.client.Connection;
import dev.stayline.client.DataChannel;
import dev.stayline.client.ModuleServer;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/**
 * A module that tells remote clients how the gateway's machine is doing.
 *
 * <ul>
 *   <li>The method {@code disk} gives the free space under a {@code path}.
 *   <li>The event {@code load} comes every second.
 *   <li>The channel {@code sha256} takes bytes, and answers the event {@code end} with their {@code
 *       digest}, which also measures the link.
 * </ul>
 */
public final class HostModule {
  private HostModule() {}

  public static void main(String[] args) throws InterruptedException {
    Connection gateway =
        new ModuleServer()
            .method("disk", Role.DRIVER, HostModule::disk)
            .event("load")
            .channel("sha256", HostModule::digest)
            .start();
    CountDownLatch over = new CountDownLatch(1);
    var _ = gateway.lost().thenRun(over::countDown);
    var system = ManagementFactory.getOperatingSystemMXBean();
    while (!over.await(1, TimeUnit.SECONDS)) {
      gateway.emit(
          "load",
          Map.of(
              "average", system.getSystemLoadAverage(), "cores", system.getAvailableProcessors()));
    }
  }

  private static Object disk(JsonNode params) {
    File path = new File(Json.text(params, "path", "/"));
    if (!path.exists()) {
      throw new StaylineException(new Failure("ENOENT", "There is no " + path, null));
    }
    return Map.of("freeBytes", path.getUsableSpace(), "totalBytes", path.getTotalSpace());
  }

  private static void digest(DataChannel channel)
      throws InterruptedException, NoSuchAlgorithmException {
    MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
    while (true) {
      switch (channel.receive()) {
        case DataChannel.Data(ByteBuffer bytes) -> sha256.update(bytes);
        case DataChannel.Signal _ ->
            channel.emit("digest", HexFormat.of().formatHex(sha256.digest()));
        case DataChannel.Closed _ -> {
          return;
        }
      }
    }
  }
}
