package dev.stayline.channel;

import dev.stayline.protocol.wire.Frame;

/**
 * What is at the other side of an {@link End}. All but {@link #onItsThread} are called through
 * that.
 */
interface Far {
  void onItsThread(Runnable task);

  void forward(Frame frame);

  void grant(int bytes);

  void closedByOther(String reason);
}
