package dev.stayline.door.mcp;

import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Carries out the tools of the toolset {@code dev}, which work on the client's own machine. */
@FunctionalInterface
public interface DevTools {
  /** The parameter that names a room service other than the development stack's. */
  String SERVICE = "service";

  DevTools NONE = (_, _) -> failedFuture(unavailable());

  CompletableFuture<JsonNode> call(String operation, ObjectNode arguments);

  static StaylineException unavailable() {
    return ErrorCode.INVALID_PARAMS.because(
        "The toolset 'dev' starts programs on the caller's own machine, so only `stayline mcp --toolset dev` has it");
  }
}
