package dev.stayline.cli;

import dev.stayline.client.DataChannel;
import dev.stayline.client.PeerHandler;
import dev.stayline.protocol.operation.ChannelOperations.ChannelOffer;
import dev.stayline.protocol.rpc.RpcMessage;
import java.util.concurrent.CompletableFuture;

/** Accepts a channel, and ignores all else. */
record Accepting(CompletableFuture<DataChannel> accepted) implements PeerHandler {
  @Override
  public void notification(RpcMessage.Notification notification) {}

  @Override
  public boolean offered(ChannelOffer offer, DataChannel channel) {
    accepted.complete(channel);
    return true;
  }
}
