package dev.stayline.ground.capacity;

import dev.stayline.protocol.json.Json;
import java.util.concurrent.atomic.AtomicLong;

/**
 * How a heap is shared out among messages in flight. Thread-safe.
 *
 * <p>There can be no deadlock, because nothing waits for a pool while it has a part of that pool
 * that only the wait's end would free. A message asks for all of its working memory at once, after
 * its last byte has come, so a slow sender has none. {@link HeldBytes} never makes anybody wait.
 */
public final class MemoryBudget {
  public static final MemoryBudget OF_PROCESS = new MemoryBudget(Runtime.getRuntime().maxMemory());

  /** A message's tree, its event and its line for the agent all exist at one moment. */
  private static final int COPIES = 8;

  /** What a tree and its copies take for each byte of text that is all tokens, such as [{},{}]. */
  private static final int TREE_BYTES_PER_BYTE = 64;

  private final long heapBytes;
  private final MemoryPool working;
  private final MemoryPool agentChunks;
  private final HeldBytes held;
  private final AtomicLong unsentReplyBytes = new AtomicLong();

  public MemoryBudget(long heapBytes) {
    this.heapBytes = heapBytes;
    working = new MemoryPool(heapBytes / 2);
    agentChunks = new MemoryPool(heapBytes / 16);
    held = new HeldBytes(heapBytes / 6, heapBytes / 16, System::nanoTime);
  }

  /** Returns the size of the largest message or line that this heap can take. */
  public int largestMessage() {
    return (int) Math.min(heapBytes / 2 / COPIES, 1 << 30);
  }

  /** Says whether a stored event is so large for this heap that each use of it must take a turn. */
  public boolean isHeavy(int bytes) {
    return bytes > largestMessage() / 8;
  }

  /** Says, for a refusal, where {@link #largestMessage} comes from and how to raise it. */
  public String describeLargest() {
    return "a sixteenth of the heap of %d MiB; -Xmx in STAYLINE_JAVA_OPTS sets a larger one"
        .formatted(heapBytes >> 20);
  }

  /** Asks for the memory in which to parse, store or encode so many bytes of JSON. */
  public MemoryPool.Loan toWorkOn(long bytes) {
    return working.borrow(COPIES * bytes + TREE_BYTES_PER_BYTE * Math.min(bytes, Json.MAX_TOKENS));
  }

  /** Does work on so many stored bytes. If they are heavy, it blocks until there is memory. */
  public void workOn(int bytes, Runnable work) {
    if (!isHeavy(bytes)) {
      work.run();
      return;
    }
    try (MemoryPool.Loan loan = toWorkOn(bytes)) {
      loan.granted().join();
      work.run();
    }
  }

  /** Asks for the memory for an agent's short lines, which never wait behind a long one. */
  public MemoryPool.Loan forAgentChunk(int bytes) {
    return agentChunks.borrow(3L * bytes);
  }

  public HeldBytes held() {
    return held;
  }

  /** Counts replies that wait for their readers. A negative number takes them off again. */
  public void addUnsentReplies(long bytes) {
    unsentReplyBytes.addAndGet(bytes);
  }

  public boolean hasTooManyUnsentReplies() {
    return unsentReplyBytes.get() > heapBytes / 4;
  }
}
