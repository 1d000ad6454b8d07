package dev.stayline.room.synthetic;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.DevOperations.MediaTransport;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.transport.Impairment;
import dev.stayline.room.transport.MediaThread;
import dev.stayline.room.transport.QuicDialer;
import dev.stayline.room.transport.WebSocketDialer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A room service and its relay, as synthetic participants reach them. */
public interface RoomClient {
  /** The way to a relay. An impairment is for QUIC. */
  record Route(RelayAddress relay, MediaTransport transport, @Nullable Impairment impairment) {
    public CompletableFuture<Participant> connect(
        MediaThread thread, Function<Multiplexer, Participant> participant) {
      return transport == MediaTransport.QUIC
          ? QuicDialer.dial(relay, impairment, thread, participant)
          : WebSocketDialer.dial(relay, thread, participant);
    }
  }

  /** Blocks, and throws any refusal. */
  <I extends Record, O extends Record> O call(Operation<I, O> operation, I input);

  CompletableFuture<Participant> connect(
      Route way, MediaThread thread, Function<Multiplexer, Participant> participant);

  /** Completes once the room has recorded the join. */
  default CompletableFuture<Participant> join(
      Route way, MediaThread thread, String grant, Signer key) {
    UnaryOperator<String> prover = Participant.proving(grant, key);
    return connect(way, thread, connection -> new Participant(connection, grant, prover))
        .thenCompose(Participant::admitted);
  }

  /** Blocks. */
  default RelayAddress relayOf(String roomId) {
    return Optional.ofNullable(call(RoomOperations.SHOW, new ShowRoom(roomId, null)).relay())
        .orElseThrow(() ->
            ErrorCode.NO_RELAY.because(
                "This room service has no relay at present. Start one with `stayline room relay`"));
  }
}
