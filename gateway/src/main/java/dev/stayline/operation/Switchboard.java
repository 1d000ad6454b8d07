package dev.stayline.operation;

import dev.stayline.binding.Bindings;
import dev.stayline.binding.Peer;
import dev.stayline.binding.Takeovers;
import dev.stayline.channel.ChannelTable;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.feed.Feeds;
import dev.stayline.module.Modules;
import dev.stayline.protocol.ErrorCode;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** What every connection is joined to. Thread-safe. */
public final class Switchboard {
  final Feeds feeds;
  final Bindings bindings;
  final Takeovers takeovers;
  final Modules modules;
  final Limits limits;
  private final Map<Peer, ChannelTable> channels = new ConcurrentHashMap<>();

  public Switchboard(
      Feeds feeds, Bindings bindings, Takeovers takeovers, Modules modules, Limits limits) {
    this.feeds = feeds;
    this.bindings = bindings;
    this.takeovers = takeovers;
    this.modules = modules;
    this.limits = limits;
  }

  ChannelTable connected(Peer peer) {
    return channels.computeIfAbsent(
        peer, _ -> new ChannelTable(peer, limits.amount(Limit.OPEN_CHANNELS)));
  }

  ChannelTable channelsOf(Peer peer) {
    return Optional.ofNullable(channels.get(peer))
        .orElseThrow(() -> ErrorCode.NOT_FOUND.because("That connection has closed"));
  }

  void disconnected(Peer peer) {
    Optional.ofNullable(channels.remove(peer)).ifPresent(ChannelTable::close);
    modules.unsubscribe(peer);
    takeovers.disconnected(peer);
  }
}
