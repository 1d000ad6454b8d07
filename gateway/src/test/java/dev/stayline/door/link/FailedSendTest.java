package dev.stayline.door.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.Devices;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.core.connection.Reconnections;
import dev.stayline.core.connection.SessionPresence;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.feed.History;
import dev.stayline.door.rpc.RpcService;
import dev.stayline.feature.conversation.ConnectionHandlers;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.Checkpoint;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.MemoryStore;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.rpc.RpcMessage;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class FailedSendTest {
  private final Feeds feeds = new Feeds(new History(new MemoryStore()), Runnable::run);
  private final List<ChannelPromise> sends = new ArrayList<>();
  private final List<Integer> closeStatuses = new ArrayList<>();
  private final SessionPresence bindings = new SessionPresence(null);
  private final AtomicInteger cleanUps = new AtomicInteger();

  /** A connection that follows two sessions, on a socket whose sends fail or stay pending. */
  private EmbeddedChannel connection(boolean failsAtOnce) {
    var channel =
        new EmbeddedChannel(
            new ChannelOutboundHandlerAdapter() {
              @Override
              public void write(
                  ChannelHandlerContext context, Object message, ChannelPromise promise) {
                if (message instanceof CloseWebSocketFrame close) {
                  closeStatuses.add(close.statusCode());
                  promise.trySuccess();
                } else if (failsAtOnce) {
                  throw new IllegalStateException("cannot send");
                } else {
                  sends.add(promise);
                }
              }
            });
    var store = new MemoryStore();
    Journal journal = _ -> completedFuture(None.NONE);
    var board =
        new OpenConnections(
            feeds,
            bindings,
            new Reconnections("boot", () -> 1),
            Limits.STANDARD,
            new Devices(store, journal, InstantSource.system()));
    var catalogue = new Catalogue(board);
    new ConnectionHandlers(board, store, journal, new History(store), Runnable::run)
        .addTo(catalogue);
    for (String id : List.of("a", "b")) {
      var summary =
          new SessionSummary(
              id, "agent", "/", null, SessionState.ASLEEP, false, 0, 0, "t", "t", false);
      var checkpoint = new Checkpoint("{\"origin\":{}}".getBytes(UTF_8), new byte[0]);
      store.commit(
          List.of(
              new Write.Advance(
                  new SessionRow(summary, "", null, 0), checkpoint, null, Map.of(), List.of())));
    }
    channel
        .pipeline()
        .addLast(
            new Dispatcher(
                channel,
                Framing.WEBSOCKET,
                link -> counted(new RpcService(link, Device.LOCAL, catalogue)),
                Limits.STANDARD,
                Runnable::run));
    channel.writeInbound(
        request("session.attach", new SessionRef("a")),
        request("session.attach", new SessionRef("b")),
        request("session.watch", None.NONE));
    return channel;
  }

  private static Object request(String method, Object params) {
    byte[] bytes = RpcMessage.request(1, method, params);
    var message = new Incoming(Limits.STANDARD);
    message.add(bytes, 0, bytes.length);
    return message.end();
  }

  private Service counted(Service service) {
    return (Service)
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Service.class},
            (_, method, arguments) -> {
              cleanUps.addAndGet(method.getName().equals("close") ? 1 : 0);
              return method.invoke(service, arguments);
            });
  }

  private void assertCleanedUpOnce(EmbeddedChannel channel) {
    feeds.appended("a", new EventBatch(2, 2, "{}\n".getBytes(UTF_8)));
    channel.runPendingTasks();
    channel.checkException();
    assertThat(channel.isOpen()).isFalse();
    assertThat(closeStatuses).containsExactly(1011);
    assertThat(cleanUps).hasValue(1);
    assertThat(feeds.size()).isZero();
    assertThat(bindings.presence("a").attached()).isEmpty();
  }

  @Test
  void aSendThatFailsAtOnceCleansUpOnceAndClosesWith1011() {
    assertCleanedUpOnce(connection(true));
  }

  @Test
  void sendsThatFailLaterCleanUpOnceAndNeverReachTheSession() {
    var channel = connection(false);
    feeds.appended("a", new EventBatch(1, 1, "{}\n".getBytes(UTF_8)));
    channel.runPendingTasks();
    assertThat(feeds.size()).isEqualTo(3);
    assertThat(sends).hasSize(4);

    List.copyOf(sends).reversed().forEach(send -> send.tryFailure(new IOException("reset")));

    assertCleanedUpOnce(channel);
  }
}
