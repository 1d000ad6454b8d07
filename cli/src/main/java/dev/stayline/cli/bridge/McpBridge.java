package dev.stayline.cli.bridge;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.boot.Features;
import dev.stayline.door.link.Caller;
import dev.stayline.door.link.InFlightCalls;
import dev.stayline.door.link.Incoming;
import dev.stayline.door.link.Parsed;
import dev.stayline.door.mcp.Cancellations;
import dev.stayline.door.mcp.DevTools;
import dev.stayline.door.mcp.McpServers;
import dev.stayline.door.mcp.ToolCall;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Toolset;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.RpcErrors;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.NullNode;

/** An MCP server on a pair of streams. */
public final class McpBridge {
  /** How long requests that came before the end of the input have for their replies. */
  private static final long LAST_REPLIES_SECONDS = 5;

  private final MessageLines lines;
  private final McpServers servers;
  private final Caller gateway;
  private final DevTools devTools;
  private final Cancellations cancellations = new Cancellations();
  private final List<CompletableFuture<?>> unanswered = new ArrayList<>();

  /**
   * What comes after a prompt waits until that is stored, or a wait that is sent along with it
   * would find nothing to wait for.
   */
  private CompletableFuture<?> lastPrompt = completedFuture(None.NONE);

  public McpBridge(
      InputStream in, OutputStream out, Set<Toolset> toolsets, Caller gateway, DevTools devTools) {
    this.devTools = devTools;
    this.lines = new MessageLines(in, out);
    this.servers = new McpServers(toolsets, Features.operations());
    this.gateway = gateway;
  }

  /** Returns when the input has ended. */
  public void run() throws IOException {
    lines.read((parsed, line) -> {
      switch (parsed) {
        case Parsed.Tree(JsonNode json) -> take(json, line);
        case Parsed.Refused(Envelope envelope, Failure why) ->
            refuse(envelope.isReply() ? null : envelope.id(), why);
      }
    });
    CompletableFuture.allOf(unanswered.toArray(CompletableFuture[]::new))
        .completeOnTimeout(null, LAST_REPLIES_SECONDS, TimeUnit.SECONDS)
        .join();
  }

  private void take(JsonNode tree, Incoming line) {
    switch (RpcMessage.of(tree).orElse(null)) {
      case RpcMessage.Request request -> {
        CompletableFuture<?> answered =
            cancellations.during(
                "",
                request.id(),
                withdrawn ->
                    lastPrompt
                        .thenCompose(_ ->
                            servers.answer(
                                new ToolCall(tree, gateway, devTools, this::send, withdrawn)))
                        .thenAccept(reply -> {
                          if (!withdrawn.isDone()) {
                            send(Json.bytes(reply));
                          }
                        }));
        unanswered.removeIf(CompletableFuture::isDone);
        unanswered.add(answered);
        line.retain();
        var _ = answered.whenComplete((_, _) -> line.close());
        if ("session_prompt".equals(Json.text(request.params(), "name"))) {
          lastPrompt = answered.exceptionally(_ -> null);
        }
      }
      case RpcMessage.Notification notification -> cancellations.notified("", notification);
      case null -> refuse(null, InFlightCalls.faultOf(tree).failure());
      default -> {}
    }
  }

  private void refuse(@Nullable JsonNode id, Failure why) {
    send(RpcMessage.refusal(requireNonNullElse(id, NullNode.getInstance()), RpcErrors.encode(why)));
  }

  private void send(byte[] message) {
    lines.write(message);
    lines.flush();
  }
}
