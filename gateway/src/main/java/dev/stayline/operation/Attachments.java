package dev.stayline.operation;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.feed.Feeds;
import dev.stayline.feed.Outlet;
import dev.stayline.feed.Subscription;
import dev.stayline.feed.Watch;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What one connection follows. It belongs to that connection's thread. */
public final class Attachments {
  /** How a door puts what its connection follows on the wire. */
  public interface Audience {
    /** Called just before the snapshot is returned. */
    Subscription.Sink sinkFor(Snapshot snapshot);

    /** Returns null on a door whose protocol has no way to say such things. */
    default Watch.@Nullable Sink watcher() {
      return null;
    }
  }

  private record Attachment(Subscription subscription, AttachMode mode) {}

  private final Outlet outlet;
  private final Audience audience;
  private final Map<String, Attachment> attached = new HashMap<>();
  private @Nullable Watch watch;
  private boolean closed;

  public Attachments(Outlet outlet, Audience audience) {
    this.outlet = outlet;
    this.audience = audience;
  }

  /**
   * Subscribes, reads a snapshot, returns it, and only then starts to deliver. The door sends a
   * result as it completes on this thread, so the snapshot is the first thing that the client gets.
   */
  CompletableFuture<Snapshot> attach(
      Feeds feeds,
      Attach request,
      AttachMode mode,
      Supplier<CompletableFuture<Snapshot>> readSnapshot) {
    if (closed) {
      throw ErrorCode.CONNECTION_LOST.because("The connection has closed");
    }
    String sessionId = request.sessionId();
    detach(sessionId);
    Attachment attachment = new Attachment(feeds.subscribe(sessionId, outlet), mode);
    attached.put(sessionId, attachment);
    CompletableFuture<Snapshot> result = new CompletableFuture<>();
    var _ =
        readSnapshot
            .get()
            .whenCompleteAsync(
                (snapshot, failure) -> {
                  if (failure != null) {
                    attachment.subscription().close();
                    attached.remove(sessionId, attachment);
                    result.completeExceptionally(failure);
                  } else if (!attachment.equals(attached.get(sessionId))) {
                    result.completeExceptionally(
                        ErrorCode.CANCELLED.because(
                            "A later attach or detach took the place of this one"));
                  } else {
                    Subscription.Sink sink = audience.sinkFor(snapshot);
                    result.complete(snapshot);
                    long lastSeq = snapshot.session().lastSeq();
                    attachment
                        .subscription()
                        .start(requireNonNullElse(request.after(), lastSeq), lastSeq, sink);
                  }
                },
                outlet.thread());
    return result;
  }

  /** Also for a door to call when the session has been deleted. */
  public void detach(String sessionId) {
    Attachment attachment = attached.remove(sessionId);
    if (attachment != null) {
      attachment.subscription().close();
    }
  }

  void watch(Feeds feeds) {
    Watch.Sink sink = audience.watcher();
    if (watch == null && !closed && sink != null) {
      watch = feeds.watch(outlet, sink);
    }
  }

  boolean isObserving(String sessionId) {
    Attachment attachment = attached.get(sessionId);
    return attachment != null && attachment.mode() == AttachMode.OBSERVE;
  }

  /** The connection has credit again. */
  public void resume() {
    if (watch != null) {
      watch.resume();
    }
    List.copyOf(attached.values()).forEach(attachment -> attachment.subscription().resume());
  }

  public void close() {
    closed = true;
    List.copyOf(attached.keySet()).forEach(this::detach);
    if (watch != null) {
      watch.close();
    }
  }
}
