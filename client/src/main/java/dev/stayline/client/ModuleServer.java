package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.operation.ChannelOperations.ModuleDescription;
import dev.stayline.protocol.operation.ChannelOperations.ModuleMethod;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/**
 * Makes this program a module of the gateway that started it. Declare what it offers, then {@link
 * #start}. Every method call and every channel gets a virtual thread.
 */
public final class ModuleServer {
  /** Serves one call. */
  public interface Method {
    Object call(JsonNode params) throws Exception;
  }

  /** Serves one channel, which is closed when this returns. */
  public interface ChannelServer {
    void serve(DataChannel channel) throws Exception;
  }

  private final List<ModuleMethod> declared = new ArrayList<>();
  private final List<String> events = new ArrayList<>();
  private final Map<String, Method> methods = new HashMap<>();
  private final Map<String, ChannelServer> channels = new HashMap<>();

  /** The role is the least that may call it. */
  public ModuleServer method(String name, Role role, Method method) {
    declared.add(new ModuleMethod(name, role));
    methods.put(name, method);
    return this;
  }

  /** Declares an event, which {@link Connection#emit} then sends. */
  public ModuleServer event(String name) {
    events.add(name);
    return this;
  }

  public ModuleServer channel(String name, ChannelServer server) {
    channels.put(name, server);
    return this;
  }

  /**
   * Takes over standard input and output; what is printed from now on goes to standard error. The
   * program should end when the connection is {@link Connection#lost}.
   */
  public Connection start() {
    System.setOut(System.err);
    methods.put(ChannelOperations.DESCRIBE, _ -> new ModuleDescription(declared, events));
    return Connection.open(
        new Endpoint.Streams(System.in, new FileOutputStream(FileDescriptor.out)),
        new PeerHandler() {
          @Override
          public void notification(RpcMessage.Notification notification) {}

          @Override
          public CompletableFuture<?> request(String name, JsonNode params) {
            Method method = methods.get(name);
            return method == null
                ? PeerHandler.super.request(name, params)
                : inThread(() -> method.call(params));
          }

          @Override
          public boolean offered(ChannelOffer offer, DataChannel channel) {
            ChannelServer server = channels.get(offer.name());
            if (server != null) {
              var _ =
                  inThread(
                          () -> {
                            server.serve(channel);
                            return channel;
                          })
                      .whenCompleteAsync((_, failure) ->
                          channel.close(failure == null ? "" : ErrorCode.INTERNAL.code()));
            }
            return server != null;
          }
        });
  }

  private static CompletableFuture<Object> inThread(Callable<Object> work) {
    CompletableFuture<Object> result = new CompletableFuture<>();
    Thread.ofVirtual()
        .start(() -> {
          try {
            result.complete(work.call());
          } catch (Exception | Error e) {
            result.completeExceptionally(e);
          }
        });
    return result;
  }
}
