package dev.stayline.room.record;

import dev.stayline.protocol.operation.RoomOperations.PublishedTrack;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Leave;
import dev.stayline.room.record.Statement.Publish;
import dev.stayline.room.record.Statement.Receipt;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** One visit, as far as the record has got. Only its {@link RoomRecord} changes it. */
public final class Member {
  private final Grant grant;
  private final Join join;
  final SequencedMap<String, Publish> tracks = new LinkedHashMap<>();
  final Map<String, Signed<Receipt>> lastReceipts = new HashMap<>();
  @Nullable Leave leave;

  Member(Grant grant, Join join) {
    this.grant = grant;
    this.join = join;
  }

  public long id() {
    return join.n();
  }

  public Grant grant() {
    return grant;
  }

  /** Checks a receipt of any track that this member has published. */
  public Signed<Receipt> check(String receipt) {
    String track =
        Signed.read(receipt, Receipt.class)
            .orElseThrow(() -> TrackSource.refusal("is malformed"))
            .statement()
            .track();
    if (!tracks.containsKey(track)) {
      throw TrackSource.refusal("is for a track that was not published");
    }
    return new TrackSource(grant, id(), track).check(receipt);
  }

  public Visit describe() {
    return describe(_ -> 0);
  }

  Visit describe(ToLongFunction<String> receiptsGiven) {
    return new Visit(
        id(),
        grant.n(),
        grant.key(),
        grant.name(),
        grant.role(),
        grant.byName(),
        join.at(),
        leave == null ? null : leave.at(),
        leave == null ? null : leave.reason(),
        tracks.values().stream()
            .map(publish ->
                new PublishedTrack(
                    publish.track(),
                    publish.at(),
                    objectsOn(publish.track()),
                    receiptsGiven.applyAsLong(publish.track())))
            .toList());
  }

  private long objectsOn(String track) {
    Signed<Receipt> last = lastReceipts.get(track);
    return last == null ? 0 : last.statement().n();
  }
}
