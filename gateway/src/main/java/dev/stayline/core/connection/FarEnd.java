package dev.stayline.core.connection;

import dev.stayline.protocol.wire.Frame;

/**
 * What is at the other side of an {@link ChannelEnd}. All but {@link #onItsThread} are called
 * through that.
 */
interface FarEnd {
  void onItsThread(Runnable task);

  void forward(Frame frame);

  void grant(int bytes);

  void closedByOther(String reason);
}
