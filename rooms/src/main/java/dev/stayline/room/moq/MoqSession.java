package dev.stayline.room.moq;

import dev.stayline.room.moq.Messages.Announce;
import dev.stayline.room.moq.Messages.Subscribe;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One end of a moq-lite 04 session. Either end may publish and subscribe. */
public final class MoqSession {
  /** The name by which every transport agrees on this version. */
  public static final String PROTOCOL = "moq-lite-04";

  /** QUIC drops a silent connection, so probes are answered this often. */
  private static final long PROBE_SECONDS = 10;

  /** The most that the objects which are still arriving may add up to. */
  private static final long MAX_PARTIAL_BYTES = 32 << 20;

  /** A peer that lets so many announcements wait is not reading them. */
  private static final long MAX_CONTROL_BACKLOG = 256 << 10;

  /** The application at this end. */
  public interface Host {
    /** Returns null to refuse a subscription. */
    @Nullable Track find(String broadcast, String track);

    /** Called once, and last. */
    void closed();
  }

  private record Subscription(Subscriber subscriber, int maxObjectBytes) {}

  private final Multiplexer connection;
  private final Host host;
  private final Duration lag;
  private final Set<String> announced = new LinkedHashSet<>();
  private final Map<ByteStream, String> prefixesWanted = new HashMap<>();
  private final Map<Long, Subscription> subscriptions = new HashMap<>();
  private final Set<TrackSender> senders = new HashSet<>();
  private final Set<ByteStream> probes = new HashSet<>();
  private final Future<?> probing;
  private long nextSubscription;
  private long partialBytes;

  /**
   * {@code lag} is how far behind a subscriber may fall, and how long groups may follow the end of
   * their track.
   */
  public MoqSession(Multiplexer connection, Host host, Duration lag) {
    this.connection = connection;
    this.host = host;
    this.lag = lag;
    this.probing =
        connection
            .thread()
            .scheduleWithFixedDelay(
                () -> probes.forEach(probe -> tell(probe, Messages.emptyProbe())),
                PROBE_SECONDS,
                PROBE_SECONDS,
                TimeUnit.SECONDS);
    connection.listen(
        new Multiplexer.Listener() {
          @Override
          public void opened(ByteStream stream) {
            stream.readWith(
                stream.isTwoWay() ? new RequestReader(stream) : new GroupStreamReader(stream));
          }

          @Override
          public void closed() {
            probing.cancel(false);
            senders.forEach(TrackSender::cancel);
            host.closed();
          }
        });
  }

  /** Says that a broadcast of this end's has begun or ended. */
  public void announce(String broadcast, boolean active) {
    if (active ? announced.add(broadcast) : announced.remove(broadcast)) {
      prefixesWanted.forEach((stream, prefix) -> announce(stream, prefix, broadcast, active));
    }
  }

  private void announce(ByteStream stream, String prefix, String broadcast, boolean active) {
    if (prefix.isEmpty() || (broadcast + "/").startsWith(prefix + "/")) {
      tell(
          stream,
          new Announce(active, broadcast.substring(prefix.length()).replaceFirst("^/", ""))
              .encode());
    }
  }

  private void tell(ByteStream control, byte[] message) {
    control.write(message);
    if (control.backlog() > MAX_CONTROL_BACKLOG) {
      connection.close();
    }
  }

  /** Hears each of the peer's broadcasts as it begins. */
  public void discover(Consumer<String> listener) {
    request(Messages.ANNOUNCE, Messages.announceEverything())
        .readWith(
            new MessageReader() {
              @Override
              void message(byte[] message) {
                Announce announce = Announce.read(ByteBuffer.wrap(message));
                if (announce.active()) {
                  listener.accept(announce.suffix());
                }
              }

              @Override
              public void ended() {}
            });
  }

  /** Stops serving every track but one. */
  public void cancelAllBut(Track spared) {
    senders.stream().filter(sender -> !sender.serves(spared)).forEach(TrackSender::cancel);
  }

  /** Asks the peer to send a probe every few seconds. */
  public void keepAlive() {
    connection.open(true, 0).write(Varints.of(Messages.PROBE));
  }

  /**
   * What is asked of a track.
   *
   * @param priority from 0 to 255; higher goes first
   * @param fromStart whether to have all the groups that the peer still has, and not only the
   *     latest
   */
  public record Terms(int priority, boolean fromStart, int maxObjectBytes) {}

  public void subscribe(String broadcast, String track, Terms terms, Subscriber subscriber) {
    long id = nextSubscription++;
    subscriptions.put(id, new Subscription(subscriber, terms.maxObjectBytes()));
    ByteStream stream =
        request(
            Messages.SUBSCRIBE,
            new Subscribe(
                    id,
                    broadcast,
                    track,
                    terms.priority(),
                    0,
                    terms.fromStart() ? 0 : Messages.UNSET,
                    Messages.UNSET)
                .encode());
    MessageReader answers =
        new MessageReader() {
          @Override
          void message(byte[] message) {
            ignoreRest();
            subscriber.accepted();
          }

          @Override
          public void ended() {
            // Ending this side at once would tell the peer to drop the groups that it is still
            // sending.
            var _ =
                connection
                    .thread()
                    .schedule(
                        () -> {
                          subscriptions.remove(id);
                          stream.finish();
                        },
                        lag.toMillis(),
                        TimeUnit.MILLISECONDS);
            subscriber.ended();
          }
        };
    answers.expectType();
    stream.readWith(answers);
  }

  private ByteStream request(int type, byte[] message) {
    ByteStream stream = connection.open(true, Integer.MAX_VALUE);
    stream.write(Varints.of(type));
    stream.write(message);
    return stream;
  }

  /** Serves a two-way stream of the peer's, until the peer ends it. */
  private final class RequestReader extends MessageReader {
    private final ByteStream stream;
    private long type;
    private @Nullable TrackSender sender;

    RequestReader(ByteStream stream) {
      this.stream = stream;
      expectType();
    }

    @Override
    void type(long given) {
      type = given;
      if (type == Messages.PROBE) {
        probes.add(stream);
        ignoreRest();
      } else if (type != Messages.ANNOUNCE && type != Messages.SUBSCRIBE) {
        ignoreRest();
        stream.abort();
      }
    }

    /** Later changes to a subscription's terms are only wishes, and are not taken up. */
    @Override
    void message(byte[] message) {
      ignoreRest();
      if (type == Messages.ANNOUNCE) {
        String prefix = Varints.getText(ByteBuffer.wrap(message)).replaceFirst("/$", "");
        prefixesWanted.put(stream, prefix);
        announced.forEach(broadcast -> announce(stream, prefix, broadcast, true));
        return;
      }
      Subscribe request = Subscribe.read(ByteBuffer.wrap(message));
      Track track = host.find(request.broadcast(), request.track());
      if (track == null) {
        stream.abort();
        return;
      }
      stream.write(Varints.of(Messages.SUBSCRIBE_OK));
      stream.write(request.accept());
      sender = new TrackSender(connection, stream, request, track, lag);
      senders.add(sender);
      track.add(sender);
    }

    @Override
    public void ended() {
      probes.remove(stream);
      prefixesWanted.remove(stream);
      if (sender != null) {
        senders.remove(sender);
        sender.cancel();
      }
      // The peer's credit for this stream comes back only once nothing of it waits here.
      if (stream.backlog() > 0) {
        stream.abort();
      }
      stream.finish();
    }
  }

  private final class GroupStreamReader extends MessageReader {
    private final ByteStream stream;
    private Subscriber.@Nullable GroupReader group;
    private int maxObjectBytes;
    private long reserved;

    GroupStreamReader(ByteStream stream) {
      this.stream = stream;
      expectType();
    }

    @Override
    void type(long type) {
      if (type != Messages.GROUP) {
        refuse();
      }
    }

    @Override
    boolean admits(long size) {
      if (group == null) {
        return super.admits(size);
      }
      if (size > maxObjectBytes || partialBytes + size > MAX_PARTIAL_BYTES) {
        group.tooLarge();
        refuse();
        return false;
      }
      reserve(size);
      return true;
    }

    private void reserve(long size) {
      partialBytes += size - reserved;
      reserved = size;
    }

    @Override
    void message(byte[] message) {
      reserve(0);
      if (group != null) {
        group.object(message);
        return;
      }
      ByteBuffer header = ByteBuffer.wrap(message);
      Subscription subscription = subscriptions.get(Varints.get(header));
      if (subscription != null) {
        maxObjectBytes = subscription.maxObjectBytes();
        group = subscription.subscriber().group(Varints.get(header));
      }
      if (group == null) {
        refuse();
      }
    }

    private void refuse() {
      ignoreRest();
      stream.abort();
      ended();
    }

    @Override
    public void ended() {
      reserve(0);
      if (group != null) {
        group.ended();
      }
    }
  }
}
