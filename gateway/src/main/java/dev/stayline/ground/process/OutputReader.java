package dev.stayline.ground.process;

import dev.stayline.ground.capacity.MemoryAccount;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.rpc.Envelope;
import dev.stayline.protocol.rpc.EnvelopeScanner;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Cuts a spool's output into lines. It holds no partial line in memory: it looks ahead for the line
 * feed, and then reads the line whole or skips it.
 */
public final class OutputReader {
  private static final int CHUNK_BYTES = 256 * 1024;

  /** Receives lines, without their line feeds. */
  public interface Lines {
    void line(byte[] bytes, int start, int end);

    void skipped(long length, Envelope envelope);
  }

  /** How an attempt to read has ended. */
  public enum Progress {
    READ,
    DRAINED,
    /** The spool reports a change when there is memory. */
    NO_MEMORY
  }

  /** What is known of a line that is being skipped, whose start the disk may have taken back. */
  record Note(long lineStart, long scannedTo, EnvelopeScanner.State scanner) {}

  private final Spool spool;
  private final MemoryAccount memory;
  private final int maxLineBytes;
  private long offset;

  /** There is no line feed between {@link #offset} and here. */
  private long scanned;

  /** Whether a long line ends at {@link #scanned}, and waits for memory. */
  private boolean lineWaits;

  // For a line that is too long: its scanner, how far that has read, and how far that is noted.
  private @Nullable EnvelopeScanner skipping;
  private long skippedTo;
  private long notedTo;

  /** The note of an earlier reader, until this one has come to its line. */
  private @Nullable Note earlier;

  public OutputReader(Spool spool, long offset, int maxLineBytes) {
    this.spool = spool;
    this.memory = spool.memory();
    this.offset = offset;
    this.scanned = offset;
    this.maxLineBytes = maxLineBytes;
    earlier =
        spool
            .note()
            .flatMap(OutputReader::read)
            .filter(note -> note.lineStart() == offset)
            .orElse(null);
  }

  private static Optional<Note> read(byte[] note) {
    try {
      return Optional.ofNullable(Json.MAPPER.readValue(note, Note.class));
    } catch (JacksonException lostWithThePower) {
      return Optional.empty();
    }
  }

  /** Returns where the first line that has not been handed on begins. */
  public long offset() {
    return offset;
  }

  /**
   * Returns how far the output is of no more use, once all lines before {@code committed} are
   * stored.
   */
  public long spentUpTo(long committed) {
    if (skipping == null || committed != offset) {
      return committed;
    }
    // A line that is too long already may never end, and all that is wanted of it is its envelope.
    if (notedTo < skippedTo
        && spool.keepNote(Json.bytes(new Note(offset, skippedTo, skipping.state())))) {
      notedTo = skippedTo;
    }
    return Math.max(committed, notedTo);
  }

  /** Hands on the lines that end in the next chunk, or one line that is longer than a chunk. */
  public Progress advance(Lines lines) throws IOException {
    long size = spool.outputSize();
    if (earlier != null && earlier.scannedTo() <= size) {
      skipping = new EnvelopeScanner(earlier.scanner());
      scanned = earlier.scannedTo();
      skippedTo = scanned;
    }
    earlier = null;
    if (lineWaits) {
      return readLongLine(lines);
    }
    int length = (int) Math.min(size - scanned, CHUNK_BYTES);
    if (length <= 0) {
      return Progress.DRAINED;
    }
    if (!memory.takeForChunk(length)) {
      return Progress.NO_MEMORY;
    }
    byte[] chunk = spool.readOutput(scanned, length);
    for (int i = ByteScan.indexOf('\n', chunk, 0, length);
        i >= 0;
        i = ByteScan.indexOf('\n', chunk, i + 1, length)) {
      long end = scanned + i;
      if (skipping != null || end - offset > maxLineBytes) {
        skipLine(end, lines);
      } else if (offset >= scanned) {
        lines.line(chunk, (int) (offset - scanned), i);
      } else if (end - offset <= CHUNK_BYTES) {
        readLine(end, lines);
      } else {
        scanned = end;
        return readLongLine(lines);
      }
      offset = end + 1;
    }
    scanned += length;
    if (skipping != null || scanned - offset > maxLineBytes) {
      skipTo(scanned);
    }
    return Progress.READ;
  }

  /**
   * Hands on a last line that lacks its line feed. For a process that has ended.
   *
   * @return false if that has to wait for memory
   */
  public boolean finish(Lines lines) throws IOException {
    if (skipping != null) {
      skipLine(scanned, lines);
    } else if (scanned - offset > CHUNK_BYTES) {
      if (!memory.takeForLarge(scanned - offset)) {
        return false;
      }
      readLine(scanned, lines);
    } else if (scanned > offset) {
      readLine(scanned, lines);
    }
    offset = scanned;
    return true;
  }

  private Progress readLongLine(Lines lines) throws IOException {
    lineWaits = !memory.takeForLarge(scanned - offset);
    if (lineWaits) {
      return Progress.NO_MEMORY;
    }
    readLine(scanned, lines);
    scanned++;
    offset = scanned;
    return Progress.READ;
  }

  private void readLine(long end, Lines lines) throws IOException {
    byte[] line = spool.readOutput(offset, (int) (end - offset));
    lines.line(line, 0, line.length);
  }

  private void skipLine(long end, Lines lines) throws IOException {
    Envelope envelope = skipTo(end).envelope();
    skipping = null;
    lines.skipped(end - offset, envelope);
  }

  private EnvelopeScanner skipTo(long end) throws IOException {
    if (skipping == null) {
      skipping = new EnvelopeScanner();
      skippedTo = offset;
    }
    while (skippedTo < end) {
      byte[] part = spool.readOutput(skippedTo, (int) Math.min(end - skippedTo, CHUNK_BYTES));
      skipping.feed(part, 0, part.length);
      skippedTo += part.length;
    }
    return skipping;
  }
}
