package dev.stayline.core.session.state;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.acp.AgentCall;
import dev.stayline.ground.acp.AgentLine;
import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.Checkpoint;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.ground.store.UsageRecord;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.EventData.SessionSigned;
import dev.stayline.protocol.event.EventData.UnknownEvent;
import dev.stayline.protocol.event.EventTypes;
import dev.stayline.protocol.event.Update;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.SignedHead;
import dev.stayline.protocol.rpc.RpcMessage;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Numbers and chains a session's events, and gathers them with its other changes into the next
 * commit. Nothing in it takes effect until that commit is synced.
 */
public final class Ledger {
  /** A turn with more events than this has had the agent at work. */
  private static final int EVENTS_OF_NO_WORK = 30;

  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS'Z'").withZone(ZoneOffset.UTC);

  private final String sessionId;
  private final SessionCheckpoint checkpoint;
  private final SessionEnvironment environment;
  private final Chain chain;
  private long lastSeq;
  private long savedSeq;
  private long outputOffset;
  private String updatedAt;
  private long stampedMillis = -1;

  // The next commit.
  private EventBatch.Builder events;
  private ByteSink input = new ByteSink(0);
  private Map<String, Long> submissions = new HashMap<>();
  private List<AuditRecord> audit = new ArrayList<>();
  private List<UsageRecord> usage = new ArrayList<>();
  private boolean checkpointMayHaveChanged = true;

  // The last commit that was handed out.
  private @Nullable SessionRow sealedRow;
  private byte[] sealedCheckpoint;
  private @Nullable EventBatch sealedAndUnsaved;

  // What may be asked for again before the store has it.
  private final NavigableMap<Long, EventData> unsavedEvents = new TreeMap<>();
  private final Map<String, Long> unsavedSubmissions = new HashMap<>();

  /** Continues a stored session, or begins a new one. */
  public Ledger(
      String sessionId,
      SessionCheckpoint checkpoint,
      @Nullable StoredSession stored,
      SessionEnvironment environment) {
    this.sessionId = sessionId;
    this.checkpoint = checkpoint;
    this.environment = environment;
    SessionRow row = stored == null ? null : stored.row();
    chain = new Chain(row == null ? Chain.originOf(sessionId) : row.head());
    lastSeq = row == null ? 0 : row.summary().lastSeq();
    savedSeq = lastSeq;
    outputOffset = row == null ? 0 : row.outputOffset();
    updatedAt = row == null ? checkpoint.origin.createdAt() : row.summary().updatedAt();
    sealedRow = row;
    sealedCheckpoint = stored == null ? new byte[0] : stored.checkpoint().json();
    events = new EventBatch.Builder(chain);
  }

  public static String stamp(long wallMillis) {
    return STAMP.format(Instant.ofEpochMilli(wallMillis));
  }

  public long lastSeq() {
    return lastSeq;
  }

  /** Adds an event that no device caused. */
  public long add(EventData data) {
    return add(data, null);
  }

  /** Adds an event to the turn under way, if there is one. */
  public long add(EventData data, @Nullable String by) {
    return add(data, by, turnId());
  }

  public long add(EventData data, @Nullable String by, @Nullable String submissionId) {
    append(EventTypes.nameOf(data), by, submissionId, RawJson.of(data), null);
    unsavedEvents.put(lastSeq, data);
    checkpointMayHaveChanged();
    if (by != null) {
      checkpoint.authors.add(by);
    }
    return lastSeq;
  }

  /** Signs all events so far. The signature belongs to no turn. */
  public void sign() {
    add(new SessionSigned(SignedHead.of(lastSeq, chain.head(), environment.signer())), null, null);
  }

  public void audit(String action, String by, String detail) {
    audit.add(
        new AuditRecord(
            Instant.ofEpochMilli(environment.time().wallMillis()),
            action,
            by,
            null,
            null,
            sessionId,
            detail));
  }

  public void addUsage(UsageRecord record) {
    usage.add(record);
  }

  /** Reads the events from one to the last, wherever they are by now, a batch at a time. */
  public void readFrom(long first, Consumer<Event> reader) {
    for (long next = first; next <= lastSeq; ) {
      EventBatch batch = batchWith(next).slice(next, lastSeq);
      batch.events().forEach(reader);
      next = batch.lastSeq() + 1;
    }
  }

  /** Returns the agent's updates among the last few events, from one on. */
  public List<JsonNode> latestUpdates(long first, int events) {
    List<JsonNode> updates = new ArrayList<>();
    readFrom(
        Math.max(first, lastSeq - events + 1),
        event -> {
          if (event.type().equals(EventTypes.AGENT_UPDATE)) {
            updates.add(event.data().tree());
          }
        });
    return updates;
  }

  /** Says whether the agent has done anything in a turn. One chunk may be its error. */
  public boolean showsWorkIn(OpenTurn turn) {
    return turn.delivered
        && (lastSeq - turn.deliveredSeq > EVENTS_OF_NO_WORK
            || latestUpdates(turn.deliveredSeq + 1, EVENTS_OF_NO_WORK).stream()
                    .filter(update ->
                        update.has("toolCallId")
                            || Json.text(update, Update.KIND, "").startsWith("agent_"))
                    .count()
                > 1);
  }

  public void notice(String message) {
    add(new EventData.SessionNotice(message));
  }

  private EventBatch batchWith(long seq) {
    EventBatch unsaved =
        sealedRow == null || seq > sealedRow.summary().lastSeq()
            ? events.build()
            : sealedAndUnsaved;
    return unsaved != null && unsaved.firstSeq() <= seq
        ? unsaved
        : environment
            .store()
            .batchWith(sessionId, seq)
            .orElseThrow(() -> new StoreException("event %d is missing".formatted(seq), null));
  }

  public long addUpdate(AgentLine.SessionUpdate update) {
    append(EventTypes.AGENT_UPDATE, null, turnId(), update.update(), update.extra());
    return lastSeq;
  }

  private void append(
      String type,
      @Nullable String by,
      @Nullable String submissionId,
      RawJson data,
      @Nullable RawJson extra) {
    long now = environment.time().wallMillis();
    if (now != stampedMillis) {
      stampedMillis = now;
      updatedAt = stamp(now);
    }
    events.add(new Event(++lastSeq, updatedAt, type, by, submissionId, extra, data));
  }

  private @Nullable String turnId() {
    return checkpoint.turn == null ? null : checkpoint.turn.submissionId;
  }

  /** Returns one of the gateway's own events, wherever it is by now. */
  public EventData recall(long seq) {
    EventData unsaved = unsavedEvents.get(seq);
    if (unsaved != null) {
      return unsaved;
    }
    return environment
        .store()
        .batchWith(sessionId, seq)
        .map(batch -> batch.slice(seq, seq).events().getFirst().payload())
        .orElse(new UnknownEvent(""));
  }

  /** Returns how many bytes a {@link #recall} would read from the store. */
  public int bytesToRecall(long seq) {
    return unsavedEvents.containsKey(seq)
        ? 0
        : environment
            .store()
            .batchWith(sessionId, seq)
            .map(batch -> batch.lines().length)
            .orElse(0);
  }

  public void addSubmission(String submissionId, long seq) {
    submissions.put(submissionId, seq);
    unsavedSubmissions.put(submissionId, seq);
  }

  public OptionalLong submission(String submissionId) {
    Long unsaved = unsavedSubmissions.get(submissionId);
    return unsaved != null
        ? OptionalLong.of(unsaved)
        : environment.store().submission(sessionId, submissionId);
  }

  /** Adds a line for the agent, and returns where in its input that ends. */
  public long send(byte[] message) {
    AgentProcess process = requireNonNull(checkpoint.process);
    input.add(message).addByte('\n');
    process.inputEnd += message.length + 1;
    return process.inputEnd;
  }

  /** Sends a notification. */
  public void tell(AgentCall call) {
    send(RpcMessage.notification(call.method(), call.params()));
  }

  /** Sends a request, and returns its id. */
  public long call(
      AgentCall call,
      AgentProcess.Purpose purpose,
      @Nullable String subject,
      @Nullable JsonNode value) {
    AgentProcess process = requireNonNull(checkpoint.process);
    long id = ++process.lastCallId;
    send(RpcMessage.request(id, call.method(), call.params()));
    process.calls.put(id, new AgentProcess.Call(purpose, subject, value, process.inputEnd));
    return id;
  }

  public void outputTakenUpTo(long offset) {
    outputOffset = offset;
  }

  /** Drops what was meant for a process that has ended. */
  public void forgetProcess() {
    checkpoint.process = null;
    input = new ByteSink(0);
    outputOffset = 0;
  }

  public int pendingBytes() {
    return events.sizeInBytes() + input.size();
  }

  public SessionSummary summary() {
    return new SessionSummary(
            sessionId,
            checkpoint.origin.agent(),
            checkpoint.origin.cwd(),
            checkpoint.title,
            checkpoint.state(),
            checkpoint.unread,
            checkpoint.queue.size(),
            lastSeq,
            checkpoint.origin.createdAt(),
            updatedAt,
            checkpoint.raw != null)
        .with(checkpoint.progress());
  }

  /**
   * Has the next commit compare them, which costs more than all else that a streamed chunk needs.
   */
  public void checkpointMayHaveChanged() {
    checkpointMayHaveChanged = true;
  }

  /** Returns the next commit and starts another, or null if nothing has changed. */
  public Write.@Nullable Advance seal() {
    assert checkpointMayHaveChanged || Arrays.equals(Json.bytes(checkpoint), sealedCheckpoint)
        : "a change to the checkpoint was not noted";
    if (!checkpointMayHaveChanged
        && sealedRow != null
        && sealedRow.summary().lastSeq() == lastSeq
        && sealedRow.outputOffset() == outputOffset) {
      return null;
    }
    SessionRow row =
        new SessionRow(
            summary(),
            chain.head(),
            checkpoint.process == null ? null : checkpoint.process.id,
            outputOffset);
    byte[] current = checkpointMayHaveChanged ? Json.bytes(checkpoint) : sealedCheckpoint;
    checkpointMayHaveChanged = false;
    boolean sameCheckpoint = Arrays.equals(current, sealedCheckpoint);
    if (sameCheckpoint && row.equals(sealedRow)) {
      return null;
    }
    Write.Advance commit =
        new Write.Advance(
            row,
            sameCheckpoint ? null : new Checkpoint(current, input.toArray()),
            events.build(),
            submissions,
            audit,
            usage);
    usage = new ArrayList<>();
    sealedAndUnsaved = commit.events();
    audit = new ArrayList<>();
    sealedRow = row;
    sealedCheckpoint = current;
    events = new EventBatch.Builder(chain);
    input = new ByteSink(0);
    submissions = new HashMap<>();
    return commit;
  }

  /** The store now has everything up to this event. */
  public void saved(long seq) {
    savedSeq = seq;
    sealedAndUnsaved = null;
    unsavedEvents.headMap(seq, true).clear();
    unsavedSubmissions.values().removeIf(at -> at <= seq);
  }

  public boolean hasSaved(long seq) {
    return seq <= savedSeq;
  }
}
