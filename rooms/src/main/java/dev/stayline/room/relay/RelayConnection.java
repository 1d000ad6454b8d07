package dev.stayline.room.relay;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.AdmitMember;
import dev.stayline.protocol.operation.RelayOperations.NoteLeave;
import dev.stayline.protocol.operation.RelayOperations.NoteTrack;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.room.moq.MoqSession;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.moq.Subscriber;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.TrackSource;
import dev.stayline.room.service.MemberRegistry;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One connection: a newcomer until the room has recorded its join, and then a member. */
final class RelayConnection implements MoqSession.Host {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final int NEWCOMER_BYTES = 64 * 1024;

  private static final MoqSession.Terms SHORT_TEXTS = new MoqSession.Terms(255, true, 8 * 1024);

  /** Time for the last notice to arrive, unless the peer closes first. */
  private static final long FAREWELL_SECONDS = 2;

  private record Membership(RelayRoom room, Grant grant, long member, Publications publications) {}

  private final Relay relay;
  private final Multiplexer connection;
  private final RelayLimits limits;
  private final MoqSession session;
  private final String challenge;
  private final Track status = new Track();
  private final Track.Group notices = status.begin(0);
  private final Track presence = new Track();
  private final Track.Group presenceLines = presence.begin(0);
  private final Set<String> discovered = new HashSet<>();
  private final Future<?> deadline;
  private @Nullable Membership membership;
  private boolean proofSeen;
  private boolean over;
  private boolean lost;
  private int dropsTold;

  RelayConnection(Relay relay, Multiplexer connection, RelayLimits limits) {
    this.relay = relay;
    this.connection = connection;
    this.limits = limits;
    byte[] random = new byte[32];
    RANDOM.nextBytes(random);
    challenge = HexFormat.of().formatHex(random);
    connection.allow(NEWCOMER_BYTES);
    session = new MoqSession(connection, this, limits.lag());
    deadline =
        connection
            .thread()
            .schedule(this::tooLate, limits.joinWithin().toMillis(), TimeUnit.MILLISECONDS);
    tell(new Notice.Challenge(challenge));
    session.announce(TrackNames.RELAY, true);
    session.discover(this::announced);
  }

  private void tooLate() {
    long seconds = limits.joinWithin().toSeconds();
    end(ErrorCode.TIMEOUT.because("No grant and proof were admitted in %d s", seconds));
  }

  String challenge() {
    return challenge;
  }

  /** Names where it comes from. One holder of IPv6 addresses has a whole /64. */
  String network() {
    return connection.peer() instanceof InetSocketAddress peer
        ? HexFormat.of().formatHex(Arrays.copyOf(peer.getAddress().getAddress(), 8))
        : "";
  }

  private void announced(String broadcast) {
    Membership inside = membership;
    if (over || !discovered.add(broadcast)) {
      return;
    }
    if (broadcast.equals(TrackNames.JOIN)) {
      session.subscribe(broadcast, TrackNames.PROOF, SHORT_TEXTS, Subscriber.ofText(this::offered));
    } else if (inside == null || inside.grant().role() != RoomRole.PUBLISHER) {
      end(ErrorCode.FORBIDDEN.because("Only a member with a publisher's grant may publish"));
    } else if (!broadcast.equals(TrackNames.of(inside.member()))) {
      end(
          ErrorCode.FORBIDDEN.because(
              "This member may publish only under its own name, %s",
              TrackNames.of(inside.member())));
    } else {
      session.subscribe(
          broadcast,
          TrackNames.TRACKS,
          SHORT_TEXTS,
          Subscriber.ofText(track -> named(inside, track)));
    }
  }

  private void offered(String credentials) {
    if (!proofSeen && !over) {
      proofSeen = true;
      int feed = credentials.indexOf('\n');
      ask(service ->
          service.admit(
              new AdmitMember(
                  credentials.substring(0, Math.max(feed, 0)),
                  credentials.substring(feed + 1),
                  challenge)));
    }
  }

  private void named(Membership inside, String track) {
    try {
      if (!over && inside.publications().reserve(track)) {
        ask(service ->
            service.publish(new NoteTrack(inside.grant().roomId(), inside.member(), track)));
      }
    } catch (StaylineException refused) {
      end(refused);
    }
  }

  /** A success shows as a record, which the relay acts on. A failure ends the visit. */
  private void ask(Function<MemberRegistry, CompletableFuture<None>> call) {
    var _ =
        relay
            .ask(call)
            .exceptionallyAsync(
                failure -> {
                  end(
                      StaylineException.in(failure)
                          .orElseGet(() ->
                              ErrorCode.STORAGE_FAILED.because(
                                  "The room service could not record this")));
                  return None.NONE;
                },
                connection.thread());
  }

  void admitted(RelayRoom room, Grant grant, Join join) {
    deadline.cancel(false);
    connection.allow(Long.MAX_VALUE);
    membership =
        new Membership(
            room,
            grant,
            join.n(),
            new Publications(session, connection.thread(), limits, this::dropped));
    tell(new Notice.Admitted(join.n(), join.at()));
  }

  void published(String track) {
    if (membership != null && !over) {
      membership
          .publications()
          .open(new TrackSource(membership.grant(), membership.member(), track));
    }
  }

  private void dropped(Notice.Dropped notice) {
    if (dropsTold++ < Notice.Dropped.MAX_TOLD) {
      tell(notice);
    }
  }

  /** Returns one of this member's tracks as viewers get it. */
  @Nullable Track served(String track) {
    return membership == null ? null : membership.publications().served(track);
  }

  void hear(Track.Frame lines) {
    if (!over) {
      presenceLines.add(lines);
    }
  }

  void announce(String broadcast, boolean active) {
    session.announce(broadcast, active);
  }

  @Override
  public @Nullable Track find(String broadcast, String track) {
    boolean own = broadcast.equals(TrackNames.RELAY);
    if (own && track.equals(TrackNames.STATUS)) {
      return status;
    }
    if (membership == null || over) {
      return null;
    }
    return own && track.equals(TrackNames.PRESENCE)
        ? presence
        : membership.room().find(broadcast, track);
  }

  private void tell(Notice notice) {
    if (!over) {
      notices.add(Json.bytes(notice));
    }
  }

  /** Says why, and serves no more. */
  void end(StaylineException why) {
    if (!over) {
      tell(new Notice.Ended(why.code(), why.getMessage()));
      closed();
      session.cancelAllBut(status);
      var _ = connection.thread().schedule(connection::close, FAREWELL_SECONDS, TimeUnit.SECONDS);
    }
  }

  /** Ends the visit for a reason that is not the member's doing. */
  void lose(StaylineException why) {
    lost = true;
    end(why);
  }

  /** Closes without sending a notice. */
  void drop() {
    connection.close();
  }

  @Override
  public void closed() {
    if (!over) {
      over = true;
      deadline.cancel(false);
      relay.forget(this);
      if (membership != null) {
        relay.left(
            new NoteLeave(
                membership.grant().roomId(),
                membership.member(),
                lost || connection.fellSilent(),
                membership.publications().close()));
      }
    }
  }
}
