package dev.stayline.core.connection;

import dev.stayline.core.access.Devices;
import dev.stayline.core.feed.Feeds;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** All open connections, and the parts of the core that they share. Thread-safe. */
public final class OpenConnections {
  public final Feeds feeds;
  public final SessionPresence presence;
  public final Reconnections reconnections;
  final Limits limits;
  public final Devices devices;
  private final Map<Peer, ChannelTable> channels = new ConcurrentHashMap<>();

  private final List<Consumer<Peer>> closeListeners = new CopyOnWriteArrayList<>();

  public OpenConnections(
      Feeds feeds,
      SessionPresence presence,
      Reconnections reconnections,
      Limits limits,
      Devices devices) {
    this.devices = devices;
    this.feeds = feeds;
    this.presence = presence;
    this.reconnections = reconnections;
    this.limits = limits;
  }

  public void onClose(Consumer<Peer> listener) {
    closeListeners.add(listener);
  }

  ChannelTable connected(Peer peer) {
    ChannelTable table =
        channels.computeIfAbsent(
            peer, _ -> new ChannelTable(peer, limits.amount(Limit.OPEN_CHANNELS)));
    // Asked after joining, so that a revocation cannot fall between the token's check and here.
    if (!devices.isActive(peer.device().id())) {
      expel(peer.device().id(), "revoked");
    }
    return table;
  }

  /** Closes a device's connections, and frees the sessions that it has claimed. */
  public void expel(String deviceId, String why) {
    peersOf(deviceId).forEach(peer -> peer.run(() -> peer.remote().expel(why)));
    presence.deviceEnded(deviceId);
  }

  public int connections() {
    return channels.size();
  }

  public int connectionsOf(String deviceId) {
    return (int) peersOf(deviceId).count();
  }

  private Stream<Peer> peersOf(String deviceId) {
    return channels.keySet().stream().filter(peer -> peer.device().id().equals(deviceId));
  }

  public ChannelTable channelsOf(Peer peer) {
    return Optional.ofNullable(channels.get(peer))
        .orElseThrow(() -> ErrorCode.NOT_FOUND.because("That connection has closed"));
  }

  void disconnected(Peer peer) {
    Optional.ofNullable(channels.remove(peer)).ifPresent(ChannelTable::close);
    closeListeners.forEach(listener -> listener.accept(peer));
    reconnections.disconnected(peer);
  }
}
