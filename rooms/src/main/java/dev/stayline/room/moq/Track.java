package dev.stayline.room.moq;

import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A track that this end serves. It keeps its latest group, at which a new subscriber starts, and
 * nothing else.
 */
public final class Track {
  private final List<TrackSender> senders = new ArrayList<>();
  private final CompletableFuture<None> subscribed = new CompletableFuture<>();
  private @Nullable Group latest;
  private boolean ended;

  /** An object as it is sent, which any number of groups may share. */
  public static final class Frame {
    private final byte[] bytes;

    public Frame(byte[] object) {
      bytes = Varints.sized(object);
    }
  }

  /** Objects that go in order, on one stream for each subscriber. */
  public static final class Group {
    final long sequence;

    private final List<ByteStream> streams = new ArrayList<>();
    private boolean finished;

    /** Only the latest group has them. */
    private @Nullable List<byte[]> kept;

    private Group(long sequence) {
      this.sequence = sequence;
    }

    public void add(byte[] object) {
      add(new Frame(object));
    }

    public void add(Frame frame) {
      if (kept != null) {
        kept.add(frame.bytes);
      }
      streams.forEach(stream -> stream.write(frame.bytes));
    }

    public void finish() {
      finished = true;
      streams.forEach(ByteStream::finish);
      streams.clear();
    }

    void sendOn(ByteStream stream) {
      if (kept != null) {
        kept.forEach(stream::write);
      }
      if (finished) {
        stream.finish();
      } else {
        streams.removeIf(each -> !each.isSending());
        streams.add(stream);
      }
    }
  }

  public Group begin(long sequence) {
    Group group = new Group(sequence);
    if (latest == null || sequence > latest.sequence) {
      forgetLatest();
      group.kept = new ArrayList<>();
      latest = group;
    }
    List.copyOf(senders).forEach(sender -> sender.send(group));
    return group;
  }

  /** Completes at the first subscription. */
  public CompletableFuture<None> subscribed() {
    return subscribed;
  }

  public void end() {
    ended = true;
    forgetLatest();
    List.copyOf(senders).forEach(TrackSender::finish);
  }

  private void forgetLatest() {
    if (latest != null) {
      latest.kept = null;
      latest = null;
    }
  }

  void add(TrackSender sender) {
    senders.add(sender);
    if (ended) {
      sender.finish();
    } else if (latest != null) {
      sender.startAt(latest);
    }
    subscribed.complete(None.NONE);
  }

  void remove(TrackSender sender) {
    senders.remove(sender);
  }
}
