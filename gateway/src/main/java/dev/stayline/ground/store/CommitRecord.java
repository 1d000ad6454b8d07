package dev.stayline.ground.store;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A file beside the store that remembers this gateway's latest commits, so that a store which has
 * lost some is noticed. Each is noted after it is synced and before anybody hears of it. The file
 * is never synced: a power cut can leave it behind the store, and never ahead of it.
 *
 * <p>It is a ring of slots, each with one thing that a commit did. This is a stored format:
 *
 * <pre>
 * commit (8) | last loss (8) | time (8) | seq (8) | kind (1) | id, padded with zeros | CRC-32 (4)
 * </pre>
 *
 * The journal's thread alone writes.
 */
public final class CommitRecord implements AutoCloseable {
  private static final Logger LOG = System.getLogger(CommitRecord.class.getName());
  private static final int SLOTS = 2048;
  private static final int SLOT_BYTES = 256;
  private static final int CHECKED_BYTES = SLOT_BYTES - Integer.BYTES;
  private static final int ID_BYTES = CHECKED_BYTES - 4 * Long.BYTES - 1;

  /** What was done, with its letter in the file. */
  public enum Kind {
    EVENTS('e'),
    SESSION_DELETED('d'),
    DEVICE_ENDED('l'),
    DEVICE_REVOKED('r'),
    SETTING('s'),
    OTHER('o');

    private final byte letter;

    Kind(char letter) {
      this.letter = (byte) letter;
    }
  }

  /**
   * One thing that a commit did.
   *
   * @param lastLoss the time of the latest loss that the store had recorded by then, or 0
   * @param id of the session, device or setting
   * @param spared the device that a revocation left. In the file it follows the id and a space
   * @param seq the session's last event
   */
  public record Entry(
      long commit,
      long lastLoss,
      Instant at,
      Kind kind,
      String id,
      @Nullable String spared,
      long seq) {}

  private record Subject(Kind kind, String id, long seq) {}

  private final Path path;
  private final FileChannel file;
  private int nextSlot;
  private boolean failing;

  public CommitRecord(Path path) throws IOException {
    this.path = path;
    file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
  }

  /**
   * Returns what is remembered of the commits after the store's last, oldest first. Call it before
   * {@link #note}.
   */
  public List<Entry> after(long storedCommits) throws IOException {
    byte[] ring;
    try (InputStream in = Files.newInputStream(path)) {
      ring = in.readNBytes(SLOTS * SLOT_BYTES);
    }
    List<Entry> later = new ArrayList<>();
    long newest = 0;
    for (int slot = 0; slot < ring.length / SLOT_BYTES; slot++) {
      ByteBuffer bytes = ByteBuffer.wrap(ring, slot * SLOT_BYTES, SLOT_BYTES).slice();
      if (bytes.getInt(CHECKED_BYTES) != checksum(bytes)) {
        continue;
      }
      long commit = bytes.getLong(0);
      if (commit >= newest) {
        newest = commit;
        nextSlot = (slot + 1) % SLOTS;
      }
      if (commit > storedCommits) {
        later.add(read(bytes));
      }
    }
    later.sort(Comparator.comparingLong(Entry::commit));
    return later;
  }

  private static Entry read(ByteBuffer slot) {
    long commit = slot.getLong();
    long lastLoss = slot.getLong();
    Instant at = Instant.ofEpochMilli(slot.getLong());
    long seq = slot.getLong();
    byte letter = slot.get();
    byte[] id = new byte[ID_BYTES];
    slot.get(id);
    Kind kind =
        Stream.of(Kind.values())
            .filter(each -> each.letter == letter)
            .findFirst()
            .orElse(Kind.OTHER);
    String[] ids = new String(id, US_ASCII).trim().split(" ", 2);
    return new Entry(commit, lastLoss, at, kind, ids[0], ids.length > 1 ? ids[1] : null, seq);
  }

  /** Remembers a commit. It never fails, since the commit stands either way. */
  public void note(long commit, long lastLoss, List<Write> writes) {
    List<Subject> subjects = new ArrayList<>();
    writes.forEach(write -> collect(write, subjects));
    if (subjects.isEmpty()) {
      subjects.add(new Subject(Kind.OTHER, "", 0));
    }
    long now = System.currentTimeMillis();
    try {
      for (int done = 0; done < subjects.size(); ) {
        int count = Math.min(subjects.size() - done, SLOTS - nextSlot);
        ByteBuffer slots = ByteBuffer.allocate(count * SLOT_BYTES);
        for (int i = 0; i < count; i++) {
          Subject subject = subjects.get(done++);
          byte[] id = subject.id().getBytes(US_ASCII);
          ByteBuffer slot = slots.slice(i * SLOT_BYTES, SLOT_BYTES);
          slot.putLong(commit)
              .putLong(lastLoss)
              .putLong(now)
              .putLong(subject.seq())
              .put(subject.kind().letter);
          slot.put(id, 0, Math.min(id.length, ID_BYTES)).putInt(CHECKED_BYTES, checksum(slot));
        }
        file.write(slots, (long) nextSlot * SLOT_BYTES);
        nextSlot = (nextSlot + count) % SLOTS;
      }
      failing = false;
    } catch (IOException e) {
      if (!failing) {
        LOG.log(
            Level.WARNING,
            "Cannot write {0}, by which lost commits are noticed: {1}",
            path,
            e.getMessage());
      }
      failing = true;
    }
  }

  private static void collect(Write write, List<Subject> subjects) {
    switch (write) {
      case Write.Advance advance ->
          subjects.add(
              new Subject(
                  Kind.EVENTS,
                  advance.row().summary().sessionId(),
                  advance.row().summary().lastSeq()));
      case Write.Delete delete ->
          subjects.add(new Subject(Kind.SESSION_DELETED, delete.sessionId(), 0));
      case Write.EndDevice end -> subjects.add(new Subject(Kind.DEVICE_ENDED, end.deviceId(), 0));
      case Write.RevokeDevice revoke ->
          subjects.add(
              new Subject(
                  Kind.DEVICE_REVOKED,
                  revoke.deviceId() + " " + requireNonNullElse(revoke.spared(), ""),
                  0));
      case Write.PutSetting setting -> subjects.add(new Subject(Kind.SETTING, setting.name(), 0));
      case Write.Together together -> together.writes().forEach(part -> collect(part, subjects));
      default -> {}
    }
  }

  private static int checksum(ByteBuffer slot) {
    CRC32 crc = new CRC32();
    crc.update(slot.slice(0, CHECKED_BYTES));
    return (int) crc.getValue();
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
