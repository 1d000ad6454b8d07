package dev.stayline.room.relay;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.protocol.operation.RelayOperations.NoteLeave;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.room.moq.Multiplexer;
import dev.stayline.room.record.Signed;
import dev.stayline.room.record.Statement.Close;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Leave;
import dev.stayline.room.record.Statement.Proof;
import dev.stayline.room.record.Statement.Publish;
import dev.stayline.room.record.Statement.Tick;
import dev.stayline.room.service.MemberRegistry;
import dev.stayline.room.service.RelayControl;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Passes media from publishers to viewers. It decides nothing about who may come: it asks the room
 * service, and acts on what that has recorded. Its methods may be called on any thread.
 */
public final class Relay implements RelayControl {
  private static final Logger LOG = System.getLogger(Relay.class.getName());

  private final ScheduledExecutorService thread;
  private final RelayLimits limits;

  /** By their challenges, oldest first. */
  private final SequencedMap<String, RelayConnection> newcomers = new LinkedHashMap<>();

  private final Map<String, RelayRoom> rooms = new HashMap<>();
  private @Nullable MemberRegistry service;

  public Relay(ScheduledExecutorService thread, RelayLimits limits) {
    this.thread = thread;
    this.limits = limits;
  }

  /**
   * Connects to another service, or to none. Members who joined through the last one leave as lost.
   */
  public void serve(@Nullable MemberRegistry registrar) {
    run(() -> {
      List<RelayConnection> everybody =
          Stream.concat(
                  newcomers.values().stream(), rooms.values().stream().flatMap(RelayRoom::clients))
              .toList();
      rooms.clear();
      everybody.forEach(client -> client.lose(unavailable()));
      service = registrar;
    });
  }

  private static StaylineException unavailable() {
    return ErrorCode.UNREACHABLE.because(
        "The relay has no room service at present. Join again shortly");
  }

  /** Call it on the relay's thread, to which the connection must belong. */
  public void accept(Multiplexer connection) {
    RelayConnection client = new RelayConnection(this, connection, limits);
    newcomers.put(client.challenge(), client);
    if (newcomers.size() > limits.newcomers()) {
      RelayConnection surplus = oldestFromBusiestNetwork();
      forget(surplus);
      surplus.drop();
    }
  }

  /** A flood from one network then pushes out only that network's connections. */
  private RelayConnection oldestFromBusiestNetwork() {
    return newcomers.values().stream()
        .collect(
            Collectors.groupingBy(
                RelayConnection::network, LinkedHashMap::new, Collectors.toList()))
        .values()
        .stream()
        .max(Comparator.comparingInt(List::size))
        .orElseThrow()
        .getFirst();
  }

  CompletableFuture<None> ask(Function<MemberRegistry, CompletableFuture<None>> call) {
    return service == null ? failedFuture(unavailable()) : call.apply(service);
  }

  /** Stops counting a connection as a newcomer, because it has joined or gone. */
  void forget(RelayConnection client) {
    newcomers.remove(client.challenge());
  }

  @Override
  public void recorded(Recorded recorded) {
    run(() -> {
      Signed<Tick> record = Signed.trust(recorded.record(), Tick.class);
      String roomId = record.statement().roomId();
      RelayRoom room =
          record.statement() instanceof Join
              ? rooms.computeIfAbsent(roomId, _ -> new RelayRoom())
              : rooms.get(roomId);
      if (room == null) {
        return;
      }
      room.keys(recorded.keys());
      switch (record.statement()) {
        case Join join ->
            joined(
                room,
                join,
                Signed.trust(requireNonNull(recorded.grant()), Grant.class),
                record.line());
        case Publish publish -> room.published(publish, record.line());
        case Leave leave -> room.left(leave.member(), record.line());
        case Close _ -> {}
      }
      if (room.isEmpty()) {
        rooms.remove(roomId);
      }
    });
  }

  private void joined(RelayRoom room, Join join, Signed<Grant> grant, String line) {
    RelayConnection client =
        newcomers.remove(Signed.trust(join.proof(), Proof.class).statement().challenge());
    if (client == null) {
      left(new NoteLeave(join.roomId(), join.n(), true, List.of()));
    } else {
      room.seat(client, join, grant, line);
    }
  }

  void left(NoteLeave note) {
    // If this fails, the service writes the leave by itself later.
    var _ = ask(registrar -> registrar.leave(note));
  }

  @Override
  public void dismiss(Dismissal dismissal) {
    run(() ->
        Optional.ofNullable(rooms.get(dismissal.roomId()))
            .ifPresent(room -> room.dismiss(dismissal)));
  }

  private void run(Runnable task) {
    try {
      thread.execute(task);
    } catch (RejectedExecutionException stopped) {
      LOG.log(Level.DEBUG, "The relay has stopped");
    }
  }
}
