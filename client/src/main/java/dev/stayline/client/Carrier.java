package dev.stayline.client;

/** Moves whole JSON messages to and from a gateway. */
interface Carrier {
  /** Called on one thread at a time. Blocking in it holds back the gateway, and loses nothing. */
  interface Listener {
    void message(byte[] json);

    /** May be called more than once; the first reason is the true one. */
    void lost(String reason);
  }

  /** Queues a message without blocking. A failure goes to {@link Listener#lost}. */
  void send(byte[] json);

  void close();
}
