package dev.stayline.client;

import dev.stayline.protocol.wire.Frame;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;

/** Writes to a carrier on a thread of its own. JSON and credit overtake channels' data. */
final class Outbox {
  private final Carrier carrier;
  private final Thread writer;
  private final Queue<Object> control = new ConcurrentLinkedQueue<>();

  /** Bounded by the channels' credit. */
  private final Queue<Object> bulk = new ConcurrentLinkedQueue<>();

  private volatile boolean closed;
  private volatile boolean hasSentFrames;

  Outbox(Carrier carrier) {
    this.carrier = carrier;
    writer = Thread.ofVirtual().name("stayline-writer").unstarted(this::run);
    writer.start();
  }

  void send(byte[] json) {
    control.add(json);
    LockSupport.unpark(writer);
  }

  /** Sends a message that overtakes nothing. */
  void sendLast(byte[] json) {
    bulk.add(json);
    LockSupport.unpark(writer);
  }

  boolean hasSentFrames() {
    return hasSentFrames;
  }

  void send(Frame frame) {
    hasSentFrames = true;
    var _ = frame.type() == Frame.Type.CREDIT ? control.add(frame) : bulk.add(frame);
    LockSupport.unpark(writer);
  }

  private void run() {
    try {
      while (!closed) {
        switch (control.isEmpty() ? bulk.poll() : control.poll()) {
          case null -> LockSupport.park(this);
          case Frame frame -> carrier.write(frame);
          case Object json -> carrier.write((byte[]) json);
        }
      }
    } catch (IOException broken) {
      // The reader reports the loss, after any last message in which the gateway says why.
      closed = true;
    }
  }

  void close() {
    closed = true;
    LockSupport.unpark(writer);
    try {
      carrier.close();
    } catch (IOException alreadyBroken) {
      control.clear();
    }
  }
}
