package dev.stayline.door.http;

import dev.stayline.core.access.AddressGroup;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import io.netty.channel.Channel;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * The connections that have shown no token yet. At a limit the oldest is closed, so that holding
 * connections open keeps nobody out. Thread-safe.
 */
public final class TokenlessConnections {
  private final Limits limits;
  private final Site site;
  private final SequencedMap<Channel, AddressGroup> waiting = new LinkedHashMap<>();

  public TokenlessConnections(Limits limits, Site site) {
    this.limits = limits;
    this.site = site;
  }

  void arrived(Channel channel, InetAddress peer) {
    // Outside the lock, since a close may call back.
    surplusAfter(channel, peer)
        .ifPresent(oldest -> {
          var _ = oldest.close();
        });
  }

  private synchronized Optional<Channel> surplusAfter(Channel channel, InetAddress peer) {
    AddressGroup source = AddressGroup.of(peer);
    waiting.put(channel, source);
    // One address stands for everybody when it is a proxy or the end of a tunnel.
    List<Channel> neighbours =
        peer.isLoopbackAddress() || site.isProxy(peer)
            ? List.of()
            : waiting.entrySet().stream()
                .filter(entry -> entry.getValue().equals(source))
                .map(Map.Entry::getKey)
                .toList();
    Optional<Channel> oldest =
        neighbours.size() > limits.amount(Limit.STRANGERS_PER_ADDRESS)
            ? Optional.of(neighbours.getFirst())
            : waiting.size() > limits.amount(Limit.STRANGERS)
                ? Optional.of(waiting.sequencedKeySet().getFirst())
                : Optional.empty();
    oldest.ifPresent(waiting::remove);
    return oldest;
  }

  synchronized void left(Channel channel) {
    waiting.remove(channel);
  }
}
