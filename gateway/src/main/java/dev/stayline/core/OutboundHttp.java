package dev.stayline.core;

import dev.stayline.protocol.net.OutboundClient;

/** A feature's client for providers, push services and webhooks, which its lifetime closes. */
public final class OutboundHttp implements AutoCloseable {
  private final OutboundClient client = new OutboundClient(System.getenv(), null);

  public OutboundClient client() {
    return client;
  }

  @Override
  public void close() {
    client.close();
  }
}
