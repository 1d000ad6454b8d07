package dev.stayline.room.synthetic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.moq.MoqSession;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.moq.Subscriber;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Link;
import dev.stayline.room.record.Statement.Proof;
import dev.stayline.room.record.Statement.Publish;
import dev.stayline.room.record.TrackSource;
import dev.stayline.room.relay.Notice;
import dev.stayline.room.relay.TrackNames;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A program in a room. It belongs to its connection's thread, on which its futures complete; {@link
 * #run} gets there.
 */
public final class Participant implements MoqSession.Host {
  private static final Duration LAG = Duration.ofSeconds(10);
  private static final MoqSession.Terms TEXTS = new MoqSession.Terms(255, true, 1 << 20);
  private static final int MAX_OBJECT_BYTES = 16 << 20;

  private final Multiplexer connection;
  private final MoqSession session;
  private final String grant;
  private final UnaryOperator<String> prover;
  private final Map<String, Track> tracks = new HashMap<>();
  private final Track.Group proof;
  private final Track.Group trackNames;
  private final CompletableFuture<Participant> admitted = new CompletableFuture<>();
  private final CompletableFuture<StaylineException> ended = new CompletableFuture<>();
  private final List<Notice.Dropped> drops = new CopyOnWriteArrayList<>();
  private volatile long member;

  /** Starts to join. {@code prover} answers the relay's challenge. */
  public Participant(Multiplexer connection, String grant, UnaryOperator<String> prover) {
    this.connection = connection;
    this.grant = grant;
    this.prover = prover;
    this.session = new MoqSession(connection, this, LAG);
    this.proof = serve(TrackNames.PROOF).begin(0);
    this.trackNames = serve(TrackNames.TRACKS).begin(0);
    session.keepAlive();
    session.announce(TrackNames.JOIN, true);
    session.subscribe(
        TrackNames.RELAY,
        TrackNames.STATUS,
        TEXTS,
        Subscriber.ofText(json -> notified(Json.MAPPER.readValue(json, Notice.class))));
  }

  /** Returns how the holder of a key answers a challenge. */
  public static UnaryOperator<String> proving(String grant, Signer key) {
    Grant given =
        Signed.read(grant, Grant.class)
            .orElseThrow(
                () -> ErrorCode.BAD_GRANT.because("This is not a grant, as room.grant gives them"))
            .statement();
    return challenge -> Signed.by(key, new Proof(given.roomId(), given.n(), challenge)).line();
  }

  private void notified(Notice notice) {
    switch (notice) {
      case Notice.Challenge(String challenge) ->
          proof.add((grant + "\n" + prover.apply(challenge)).getBytes(UTF_8));
      case Notice.Admitted inside -> {
        member = inside.member();
        admitted.complete(this);
      }
      case Notice.Dropped dropped -> drops.add(dropped);
      case Notice.Ended(String code, String message) ->
          end(new StaylineException(new Failure(code, message, null)));
    }
  }

  /** Fails with the relay's refusal. */
  public CompletableFuture<Participant> admitted() {
    return admitted;
  }

  /** Completes with why the visit is over. */
  public CompletableFuture<StaylineException> ended() {
    return ended;
  }

  /** Safe on any thread, as is {@link #drops}. */
  public long member() {
    return member;
  }

  public List<Notice.Dropped> drops() {
    return List.copyOf(drops);
  }

  public ScheduledExecutorService thread() {
    return connection.thread();
  }

  /** Does something on this participant's thread. The result also fails if the visit ends first. */
  public <T> CompletableFuture<T> run(Supplier<CompletableFuture<T>> work) {
    CompletableFuture<T> result = completedFuture(work).thenComposeAsync(Supplier::get, thread());
    var _ = ended.thenAccept(result::completeExceptionally);
    return result;
  }

  /** Completes once the track has been recorded and the relay has asked for it. */
  public CompletableFuture<Publication> publish(String track) {
    Track media = serve(track);
    Track receipts = serve(track + TrackSource.RECEIPTS);
    announce(TrackNames.of(member));
    trackNames.add(track.getBytes(UTF_8));
    TrackSource source =
        new TrackSource(Signed.trust(grant, Grant.class).statement(), member, track);
    return media
        .subscribed()
        .thenCombine(receipts.subscribed(), (_, _) -> new Publication(source, media, receipts));
  }

  public void announce(String broadcast) {
    session.announce(broadcast, true);
  }

  /** Hears of each track that others publish, those from before included. */
  public void onTrack(Consumer<TrackSource> listener) {
    Map<Long, Grant> grants = new HashMap<>();
    Map<Long, Long> grantOfMember = new HashMap<>();
    session.subscribe(
        TrackNames.RELAY,
        TrackNames.PRESENCE,
        TEXTS,
        Subscriber.ofText(lines ->
            lines
                .lines()
                .forEach(line -> {
                  switch (Signed.trust(line, Link.class).statement()) {
                    case Grant given -> grants.put(given.n(), given);
                    case Join join -> grantOfMember.put(join.n(), join.grant());
                    case Publish publish when publish.member() != member ->
                        listener.accept(
                            new TrackSource(
                                requireNonNull(grants.get(grantOfMember.get(publish.member()))),
                                publish.member(),
                                publish.track()));
                    default -> {}
                  }
                })));
  }

  public void subscribe(long publisher, String track, int priority, Subscriber subscriber) {
    session.subscribe(
        TrackNames.of(publisher),
        track,
        new MoqSession.Terms(priority, false, MAX_OBJECT_BYTES),
        subscriber);
  }

  /** Safe on any thread. */
  public CompletableFuture<?> leave() {
    thread().execute(connection::close);
    return ended;
  }

  private Track serve(String name) {
    return tracks.computeIfAbsent(name, _ -> new Track());
  }

  @Override
  public @Nullable Track find(String broadcast, String track) {
    return tracks.get(track);
  }

  @Override
  public void closed() {
    end(ErrorCode.CONNECTION_LOST.because("The connection to the relay has closed"));
  }

  private void end(StaylineException why) {
    admitted.completeExceptionally(why);
    ended.complete(why);
    connection.close();
  }
}
