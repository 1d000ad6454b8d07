package dev.stayline.door.link;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.stayline.ground.capacity.HeldBytes;
import dev.stayline.ground.capacity.MemoryBudget;
import dev.stayline.ground.capacity.MemoryPool;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.EnvelopeScanner;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One message or body from a client, on any door, and its share of the {@link MemoryBudget}. Once
 * it is too large or finds no room, its bytes are dropped and only its envelope is looked for.
 *
 * <p>One thread gathers it, up to {@link #end}. After that any thread may use it.
 */
public final class Incoming implements AutoCloseable {
  /**
   * A request has been copied and stored long before this. One that is still under way waits for
   * something else, perhaps for an agent whose line needs the same memory, so it gives that back.
   */
  private static final Executor AFTER_WORK =
      CompletableFuture.delayedExecutor(5, TimeUnit.SECONDS, Runnable::run);

  private final Limits limits;
  private final MemoryBudget budget;
  private final HeldBytes.Message held;
  private final EnvelopeScanner scanner = new EnvelopeScanner();
  private final AtomicInteger holders = new AtomicInteger(1);

  /** Small pieces are joined here first. A tiny message never leaves it. */
  private final ByteSink tail = new ByteSink(0);

  private long size;
  private @Nullable Failure refusal;
  private volatile MemoryPool.@Nullable Loan working;

  public Incoming(Limits limits) {
    this(limits, MemoryBudget.OF_PROCESS);
  }

  Incoming(Limits limits, MemoryBudget budget) {
    this.limits = limits;
    this.budget = budget;
    this.held = budget.held().begin();
  }

  /** Checks a length that the sender has announced, before its bytes come. */
  void expect(long more) {
    if (!isTooLarge() && more > limits.amount(Limit.CLIENT_MESSAGE) - size) {
      refusal = Dispatcher.tooLarge(limits);
      held.close();
    }
  }

  public void add(byte[] bytes, int start, int end) {
    expect(end - start);
    size += end - start;
    tail.add(bytes, start, end);
    if (tail.size() > HeldBytes.TINY_BYTES || refusal != null) {
      passOnTail();
    }
  }

  private void passOnTail() {
    scanner.feed(tail.array(), 0, tail.size());
    if (refusal == null && !held.add(tail.toArray())) {
      refusal = noRoom();
    }
    tail.clear();
  }

  /** Takes the end of the message. */
  public Incoming end() {
    if (size > HeldBytes.TINY_BYTES) {
      passOnTail();
      if (refusal == null && !held.complete()) {
        refusal = noRoom();
      }
    }
    return this;
  }

  private static Failure noRoom() {
    return ErrorCode.QUEUE_FULL
        .because(
            "The heap has no room for this message beside the others in flight. Send it again, or set a larger heap with -Xmx in STAYLINE_JAVA_OPTS")
        .failure();
  }

  public int size() {
    return refusal == null ? (int) size : 0;
  }

  public boolean isTooLarge() {
    return refusal != null && refusal.is(ErrorCode.TOO_LARGE);
  }

  /** Says whether it is a line with nothing but white space. */
  public boolean isBlank() {
    return refusal == null
        && size == tail.size()
        && new String(tail.array(), 0, tail.size(), ISO_8859_1).isBlank();
  }

  Envelope envelope() {
    return scanner.envelope();
  }

  /** Hands over the bytes, or throws why they were dropped. Call this or a parse once. */
  public byte[] take() {
    if (refusal != null) {
      throw new StaylineException(refusal);
    }
    return size > HeldBytes.TINY_BYTES ? held.take() : tail.toArray();
  }

  /** Says whether {@link #parseNow} may be used, even on an event loop. */
  boolean isSmall() {
    return size() <= HeldBytes.SMALL_BYTES;
  }

  Parsed parseNow() {
    return refusal != null ? new Parsed.Refused(envelope(), refusal) : Parsed.of(take());
  }

  /** Parses on {@code parsers}. A large message first waits its turn for working memory. */
  public CompletableFuture<Parsed> parse(Executor parsers) {
    if (isSmall()) {
      return CompletableFuture.supplyAsync(this::parseNow, parsers);
    }
    MemoryPool.Loan loan = budget.toWorkOn(size);
    working = loan;
    var _ = loan.granted().thenRunAsync(loan::close, AFTER_WORK);
    return loan.granted().thenApplyAsync(_ -> parseNow(), parsers);
  }

  /** Gives back the working memory, as a request does that goes on to wait. */
  void finishWork() {
    Optional.ofNullable(working).ifPresent(MemoryPool.Loan::close);
  }

  /** Adds a holder, who must close it too. */
  public Incoming retain() {
    holders.incrementAndGet();
    return this;
  }

  /** Closes for a holder whose client has gone, while its request may still be under way. */
  public void closeAfterWork() {
    AFTER_WORK.execute(this::close);
  }

  /** The last holder's close gives all of its memory back. */
  @Override
  public void close() {
    if (holders.decrementAndGet() == 0) {
      held.close();
      finishWork();
    }
  }
}
