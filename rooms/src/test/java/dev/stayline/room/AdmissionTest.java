package dev.stayline.room;

import static dev.stayline.protocol.operation.RoomOperations.RoomRole.PUBLISHER;
import static dev.stayline.protocol.operation.RoomOperations.RoomRole.VIEWER;
import static dev.stayline.room.RoomRig.HOST;
import static dev.stayline.room.RoomRig.eventually;
import static dev.stayline.room.RoomRig.refusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.AdmitMember;
import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.RevokeGrant;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.room.moq.MoqSession;
import dev.stayline.room.moq.Subscriber;
import dev.stayline.room.moq.Track;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Proof;
import dev.stayline.room.relay.TrackNames;
import dev.stayline.room.service.MemberRegistry;
import dev.stayline.room.service.RelayControl;
import dev.stayline.room.synthetic.Participant;
import dev.stayline.room.transport.WebSocketDialer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AdmissionTest {
  @RegisterExtension final RoomRig stage = new RoomRig();

  private String refused(String grant, UnaryOperator<String> prover) {
    StaylineException why = refusal(() -> stage.join(grant, prover));
    assertThat(why.code()).isEqualTo("bad-grant");
    return why.getMessage();
  }

  @ParameterizedTest
  @EnumSource
  void forgedReplayedExpiredAndWrongRoomGrantsAreRefused(MediaTransport transport)
      throws Exception {
    stage.start(transport);
    RoomKey ada = RoomRig.key("ada");
    Signed<Grant> grant = stage.grant("ada", VIEWER);
    UnaryOperator<String> honest = Participant.proving(grant.line(), ada);
    var used = new AtomicReference<String>();
    stage.join(grant.line(), challenge -> used.updateAndGet(_ -> honest.apply(challenge)));
    String other = stage.newRoom();

    assertThat(refused(grant.line().replace("viewer", "publisher"), honest))
        .contains("has been changed");
    assertThat(refused(Signed.by(ada, grant.statement()).line(), honest))
        .contains("was not given here");
    assertThat(refused("nonsense", honest)).contains("was not given here");
    assertThat(refused(grant.line(), Participant.proving(grant.line(), RoomRig.key("eve"))))
        .contains("not signed by the key");
    assertThat(refused(grant.line(), _ -> "{}")).contains("malformed");
    assertThat(refused(grant.line(), _ -> used.get())).contains("this connection's challenge");
    assertThat(refused(grant.line().replace(stage.roomId, other), honest))
        .contains("was not given here");
    assertThat(
            refused(
                grant.line(), challenge -> Signed.by(ada, new Proof(other, 1, challenge)).line()))
        .contains("another room");
    assertThat(stage.verify().records()).isEqualTo(1);
    stage.ahead = Duration.ofHours(1);
    assertThat(refused(grant.line(), honest)).contains("expired");
  }

  @Test
  void notEvenARelayCanReplayAProofFromTheRecord() throws Exception {
    stage.start();
    String grant = stage.grant("ada", VIEWER).line();
    var request =
        new AdmitMember(grant, Participant.proving(grant, RoomRig.key("ada")).apply("c"), "c");
    MemberRegistry registrar =
        stage.service.attach(
            new RelayControl() {
              @Override
              public void recorded(Recorded recorded) {}

              @Override
              public void dismiss(Dismissal dismissal) {}
            });
    registrar.admit(request).join();
    assertThat(refusal(() -> registrar.admit(request).join())).hasMessageContaining("used before");

    // It does not answer the dismissal either.
    var revoked = stage.service.revoke(new RevokeGrant(stage.roomId, 1L), HOST);
    stage.service.sweep().join();
    stage.ahead = Duration.ofMinutes(1);
    stage.service.sweep().join();
    revoked.join();
    assertThat(stage.verify().present()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void aMemberIsPutOutWhenItsGrantIsRevokedOrExpiresOrTheRoomCloses(MediaTransport transport)
      throws Exception {
    stage.start(transport);
    String grant = stage.grant("ada", VIEWER).line();
    var prover = Participant.proving(grant, RoomRig.key("ada"));
    Participant ada = stage.join(grant, prover);
    Participant bo = stage.join("bo", VIEWER);

    stage.service.revoke(new RevokeGrant(stage.roomId, 1L), HOST).join();
    assertThat(ada.ended().join()).hasMessageContaining("revoked");
    assertThat(refused(grant, prover)).contains("revoked");
    assertThat(bo.ended()).isNotDone();

    stage.ahead = Duration.ofHours(1);
    stage.service.sweep().join();
    assertThat(bo.ended().join()).hasMessageContaining("expired");

    String last = stage.grant("cy", VIEWER).line();
    Participant cy = stage.join(last, Participant.proving(last, RoomRig.key("cy")));
    stage.service.close(stage.roomId, HOST).join();
    assertThat(cy.ended().join().code()).isEqualTo("room-closed");
    assertThat(refusal(() -> stage.join(last, Participant.proving(last, RoomRig.key("cy")))).code())
        .isEqualTo("room-closed");
    assertThat(stage.verify().left())
        .extracting(Visit::leftBecause)
        .containsExactly("revoked", "expired", "closed");
  }

  @Test
  void aPublisherMayUseOnlyItsOwnNameAndAViewerNone() throws Exception {
    stage.start();
    Participant ada = stage.join("ada", PUBLISHER);
    Participant eve = stage.join("eve", PUBLISHER);
    Participant viewer = stage.join("viewer", VIEWER);

    eve.thread().execute(() -> eve.announce(TrackNames.of(ada.member())));
    assertThat(eve.ended().join()).hasMessageContaining("only under its own name, member/2");
    assertThat(refusal(() -> stage.publish(viewer, "audio")).code()).isEqualTo("forbidden");
    assertThat(refusal(() -> stage.publish(ada, "audio.receipts")))
        .hasMessageContaining("A track's name");
    eventually().until(() -> stage.verify().present().isEmpty());
    assertThat(stage.verify().records()).isEqualTo(6);
  }

  @Test
  void neitherAStrangerNorAMemberOfAnotherRoomGetsMedia() throws Exception {
    stage.start();
    Participant ada = stage.join("ada", PUBLISHER);
    stage.publish(ada, "audio").say(0, "private");
    stage.roomId = stage.newRoom();
    Participant elsewhere = stage.join("bo", VIEWER);
    assertThat(refusal(() -> RoomRig.watch(elsewhere, ada.member(), "audio")).code())
        .isEqualTo("not-found");

    var ended = new CompletableFuture<String>();
    var _ =
        silently(
            TrackNames.of(ada.member()),
            "audio",
            new Subscriber() {
              @Override
              public Subscriber.GroupReader group(long sequence) {
                return _ -> ended.complete("served");
              }

              @Override
              public void ended() {
                ended.complete("refused");
              }
            });
    assertThat(ended.join()).isEqualTo("refused");
  }

  /** Subscribes and never offers a grant. The result completes when the connection has closed. */
  private CompletableFuture<?> silently(String broadcast, String track, Subscriber subscriber) {
    var closed = new CompletableFuture<>();
    WebSocketDialer.dial(
            stage.address,
            stage.clients,
            connection -> {
              var session =
                  new MoqSession(
                      connection,
                      new MoqSession.Host() {
                        @Override
                        public Track find(String name, String itsTrack) {
                          return null;
                        }

                        @Override
                        public void closed() {
                          closed.complete(None.NONE);
                        }
                      },
                      Duration.ofSeconds(1));
              session.subscribe(broadcast, track, new MoqSession.Terms(1, false, 4096), subscriber);
              return session;
            })
        .join();
    return closed;
  }

  @Test
  void aStrangerThatShowsNoGrantIsToldSoAndClosed() throws Exception {
    stage.joinWithin = Duration.ofSeconds(1);
    stage.start();
    List<String> notices = new CopyOnWriteArrayList<>();
    silently(TrackNames.RELAY, TrackNames.STATUS, Subscriber.ofText(notices::add)).join();
    assertThat(notices.getLast()).contains("\"ended\"", "\"timeout\"");
  }

  @Test
  void strangersThatWaitKeepNobodyOut() throws Exception {
    stage.start();
    var waiting =
        Stream.generate(() -> silently(TrackNames.RELAY, TrackNames.STATUS, _ -> null))
            .limit(9)
            .toList();
    stage.join("ada", VIEWER);
    waiting.getFirst().join();
    assertThat(waiting.getLast()).isNotDone();
  }

  @Test
  void anObserverCannotFillARoom() throws Exception {
    stage.start();
    var request =
        new GrantAccess(stage.roomId, RoomRig.key("guest").publicKey().hex(), null, null, null);
    String grant = stage.service.grant(request, RoomRig.GUEST).join().line();
    var prover = Participant.proving(grant, RoomRig.key("guest"));
    var seated = Stream.generate(() -> stage.join(grant, prover)).limit(3).toList();
    assertThat(refusal(() -> stage.join(grant, prover))).hasMessageContaining("One observer");

    seated.forEach(stage::leave);
    stage.leave(stage.join(grant, prover));
    stage.leave(stage.join(grant, prover));
    assertThat(refusal(() -> stage.join(grant, prover))).hasMessageContaining("One observer");
    assertThat(refusal(() -> stage.service.grant(request, RoomRig.GUEST).join()))
        .hasMessageContaining("One observer");
    stage.join("ada", VIEWER);
  }

  @Test
  void afterARestartThoseWhoWerePresentAreLostAndTheirGrantsStillHold() throws Exception {
    stage.start();
    String grant = stage.grant("ada", VIEWER).line();
    stage.join(grant, Participant.proving(grant, RoomRig.key("ada")));
    stage.start();
    stage.join(grant, Participant.proving(grant, RoomRig.key("ada")));

    assertThat(stage.verify().left())
        .extracting(Visit::member, Visit::leftBecause)
        .containsExactly(tuple(1L, "lost"));
    assertThat(stage.verify().present()).extracting(Visit::member).containsExactly(3L);
    assertThat(stage.show().record().lines())
        .filteredOn(line -> line.contains("\"clockKey\""))
        .hasSize(2);
  }
}
