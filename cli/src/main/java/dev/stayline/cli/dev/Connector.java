package dev.stayline.cli.dev;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.synthetic.RoomClient;
import dev.stayline.room.transport.MediaThread;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Opens every connection that the room tools make. */
public interface Connector {
  Connector DIRECT =
      new Connector() {
        @Override
        public Connection toService(Endpoint endpoint) {
          return Connection.open(endpoint, _ -> {});
        }

        @Override
        public CompletableFuture<Participant> toRelay(
            RoomClient.Route way,
            MediaThread thread,
            Function<Multiplexer, Participant> participant) {
          return way.connect(thread, participant);
        }
      };

  Connection toService(Endpoint endpoint);

  CompletableFuture<Participant> toRelay(
      RoomClient.Route way, MediaThread thread, Function<Multiplexer, Participant> participant);

  /**
   * Returns one that refuses whatever is not on this machine, by its address alone: no name is
   * looked up.
   */
  default Connector onlyLocal() {
    Connector inner = this;
    return new Connector() {
      @Override
      public Connection toService(Endpoint endpoint) {
        if (!(endpoint instanceof Endpoint.Local)) {
          requireLoopback(
              "room service",
              endpoint instanceof Endpoint.Remote remote ? remote.url() : URI.create(""));
        }
        return inner.toService(endpoint);
      }

      @Override
      public CompletableFuture<Participant> toRelay(
          RoomClient.Route way,
          MediaThread thread,
          Function<Multiplexer, Participant> participant) {
        requireLoopback("relay", URI.create(way.relay().url()));
        return inner.toRelay(way, thread, participant);
      }
    };
  }

  private static void requireLoopback(String what, URI url) {
    if (!Subnet.isLoopback(url)) {
      throw ErrorCode.NOT_LOCAL.because(
          "The %s at '%s' is not on this machine, so nothing was sent. Anybody can work out a development key, and these tools work only on localhost or a loopback address",
          what, Excerpt.of(requireNonNullElse(url.getHost(), ""), 100));
    }
  }
}
