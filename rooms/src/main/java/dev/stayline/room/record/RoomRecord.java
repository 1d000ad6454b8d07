package dev.stayline.room.record;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.room.record.Statement.ClockKey;
import dev.stayline.room.record.Statement.Close;
import dev.stayline.room.record.Statement.Descriptor;
import dev.stayline.room.record.Statement.Grant;
import dev.stayline.room.record.Statement.Head;
import dev.stayline.room.record.Statement.Heads;
import dev.stayline.room.record.Statement.Join;
import dev.stayline.room.record.Statement.Leave;
import dev.stayline.room.record.Statement.Link;
import dev.stayline.room.record.Statement.Proof;
import dev.stayline.room.record.Statement.Publish;
import dev.stayline.room.record.Statement.Receipt;
import dev.stayline.room.record.Statement.Revoke;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A room's chains and what follows from them. The service and the verifier hold a record to the
 * same rules by adding to one of these. A refusal is a {@link StaylineException}, and changes
 * nothing. Not thread-safe.
 */
public final class RoomRecord {
  private final Signed<Descriptor> descriptor;
  private final Map<RoomChain, List<String>> lines = new EnumMap<>(RoomChain.class);
  private final Map<RoomChain, String> heads = new EnumMap<>(RoomChain.class);
  private final List<ClockKey> keys = new ArrayList<>();
  private final Map<Long, Signed<Grant>> grants = new HashMap<>();
  private final Map<Long, Long> revokedFrom = new HashMap<>();
  private final Set<String> challenges = new HashSet<>();
  private final SequencedMap<Long, Member> members = new LinkedHashMap<>();
  private final SequencedMap<Long, Member> present = new LinkedHashMap<>();
  private boolean closed;

  public RoomRecord(Signed<Descriptor> descriptor) {
    this.descriptor = descriptor;
    for (RoomChain strand : RoomChain.values()) {
      lines.put(strand, new ArrayList<>());
      heads.put(strand, RoomChain.origin(descriptor.statement().roomId(), strand.toString()));
    }
  }

  public Descriptor descriptor() {
    return descriptor.statement();
  }

  public List<String> lines(RoomChain strand) {
    return Collections.unmodifiableList(requireNonNull(lines.get(strand)));
  }

  public Head head(RoomChain strand) {
    return new Head(lines(strand).size(), requireNonNull(heads.get(strand)));
  }

  public boolean isOpen() {
    return !closed;
  }

  public List<Member> present() {
    return List.copyOf(present.values());
  }

  public Optional<Member> present(long member) {
    return Optional.ofNullable(present.get(member));
  }

  Map<Long, Member> members() {
    return members;
  }

  public Optional<Signed<Grant>> grant(long id) {
    return Optional.ofNullable(grants.get(id));
  }

  /** Counts a device's grants, and a join and a leave for each visit by them. */
  public long linesOwedTo(String deviceId) {
    return grants.values().stream().filter(grant -> grant.statement().by().equals(deviceId)).count()
        + 2
            * members.values().stream()
                .filter(member -> member.grant().by().equals(deviceId))
                .count();
  }

  public boolean isRevoked(long grant) {
    return revokedFrom.containsKey(grant);
  }

  /** Returns the key that the key log names for a record of the grants or the clock. */
  Optional<String> keyFor(RoomChain strand, long n) {
    return keys.reversed().stream()
        .filter(key -> n >= (strand == RoomChain.CLOCK ? key.clockFrom() : key.grantsFrom()))
        .map(ClockKey::key)
        .findFirst();
  }

  public RoomSummary summary() {
    return summaryOf(descriptor(), !closed, present.size());
  }

  public static RoomSummary summaryOf(Descriptor room, boolean open, int present) {
    return new RoomSummary(
        room.roomId(),
        room.title(),
        room.sessionId().isEmpty() ? null : room.sessionId(),
        room.at(),
        open,
        present);
  }

  /** Returns the whole record, under a signed statement of where each chain ends. */
  public String export(Signer root, Instant at) {
    Heads ends =
        new Heads(
            descriptor().roomId(),
            Statement.time(at),
            head(RoomChain.KEYS),
            head(RoomChain.GRANTS),
            head(RoomChain.CLOCK),
            root.publicKey().hex());
    return Stream.concat(
            Stream.of(Signed.by(root, ends).line(), descriptor.line()),
            lines.values().stream().flatMap(List::stream))
        .collect(joining("\n", "", "\n"));
  }

  /**
   * Checks what participants have signed inside a record. It is apart from {@link #add}, since
   * loading a stored room needs no signatures.
   */
  public void authenticate(Link link) {
    if (link instanceof Join join && !proofIn(join).isBy(grantOf(join).key())) {
      throw ErrorCode.BAD_GRANT.because("The proof is not signed by the key that the grant names");
    }
    if (link instanceof Leave leave) {
      leave.receipts().forEach(memberOf(leave.member())::check);
    }
  }

  public void add(Signed<? extends Link> signed) {
    Link link = signed.statement();
    RoomChain strand = RoomChain.of(link);
    Head end = head(strand);
    if (!link.roomId().equals(descriptor().roomId())
        || link.n() != end.length() + 1
        || !link.previous().equals(end.head())) {
      throw ErrorCode.INVALID_REQUEST.because("It does not follow the record before it");
    }
    requireOpen();
    switch (link) {
      case ClockKey key -> keys.add(key);
      case Grant grant -> grants.put(grant.n(), new Signed<>(grant, signed.line()));
      case Revoke revoke -> revoke(revoke);
      case Join join -> join(join);
      case Publish publish -> publish(publish);
      case Leave leave -> leave(leave);
      case Close _ -> close();
      case Receipt _ -> throw new AssertionError("It has no strand");
    }
    requireNonNull(lines.get(strand)).add(signed.line());
    heads.put(strand, signed.headAfter(end.head()));
  }

  public void requireOpen() {
    if (closed) {
      throw ErrorCode.ROOM_CLOSED.because("This room has been closed");
    }
  }

  private void revoke(Revoke revoke) {
    if (!grants.containsKey(revoke.grant())) {
      throw ErrorCode.NOT_FOUND.because("This room has no grant %d", revoke.grant());
    }
    revokedFrom.putIfAbsent(revoke.grant(), revoke.clockFrom());
  }

  private void join(Join join) {
    Grant grant = grantOf(join);
    Proof proof = proofIn(join).statement();
    if (revokedFrom.getOrDefault(grant.n(), Long.MAX_VALUE) <= join.n()) {
      throw ErrorCode.BAD_GRANT.because("The grant has been revoked");
    }
    if (grant.isOverAt(Instant.parse(join.at()))) {
      throw ErrorCode.BAD_GRANT.because("The grant expired at %s", grant.expiresAt());
    }
    if (!proof.roomId().equals(grant.roomId()) || proof.grant() != grant.n()) {
      throw ErrorCode.BAD_GRANT.because("The proof is for another room or grant");
    }
    if (!challenges.add(proof.challenge())) {
      throw ErrorCode.BAD_GRANT.because("The proof has been used before");
    }
    Member member = new Member(grant, join);
    members.put(member.id(), member);
    present.put(member.id(), member);
  }

  private void publish(Publish publish) {
    Member member = memberOf(publish.member());
    TrackSource.checkName(publish.track());
    if (member.grant().role() != RoomRole.PUBLISHER) {
      throw ErrorCode.FORBIDDEN.because("A viewer may not publish");
    }
    if (member.tracks.putIfAbsent(publish.track(), publish) != null) {
      throw ErrorCode.ALREADY_EXISTS.because("This member has published that track already");
    }
  }

  private void leave(Leave leave) {
    Member member = memberOf(leave.member());
    List<Signed<Receipt>> last =
        leave.receipts().stream().map(line -> Signed.trust(line, Receipt.class)).toList();
    last.forEach(receipt -> member.lastReceipts.put(receipt.statement().track(), receipt));
    member.leave = leave;
    present.remove(member.id());
  }

  private void close() {
    if (!present.isEmpty()) {
      throw ErrorCode.INVALID_REQUEST.because("It closes a room in which somebody is present");
    }
    closed = true;
  }

  private Grant grantOf(Join join) {
    return grant(join.grant())
        .orElseThrow(() -> ErrorCode.BAD_GRANT.because("This room has no such grant"))
        .statement();
  }

  private static Signed<Proof> proofIn(Join join) {
    return Signed.read(join.proof(), Proof.class)
        .orElseThrow(() -> ErrorCode.BAD_GRANT.because("The proof is malformed"));
  }

  private Member memberOf(long id) {
    return present(id)
        .orElseThrow(() -> ErrorCode.NOT_FOUND.because("Member %d is not present", id));
  }
}
