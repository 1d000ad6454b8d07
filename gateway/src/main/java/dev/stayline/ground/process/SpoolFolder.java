package dev.stayline.ground.process;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.protocol.proof.Chain;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The files of one process, shared with {@code shim.sh}. Running shims depend on this layout, so it
 * may only be added to.
 *
 * <pre>
 * shim.sh  the script, copied here so that an upgrade does not change it
 * pid      the shim's, written by the shim
 * writer   the pid of the process that appends to out
 * in.log   all input, appended by the gateway
 * bell     a FIFO that tells the shim that in.log has grown
 * out, err all output and standard error
 * exit     the agent's exit status
 * note     what the gateway knows of a line of output that it is skipping
 * hook/    a {@link HookFolder}, for an agent that has one
 * walls    what its {@link Guards} keep, for an agent that is confined
 * </pre>
 */
record SpoolFolder(Path path) {
  static final String OUTPUT = "out";
  static final String STDERR = "err";
  static final String EXIT = "exit";

  private static final int STDERR_TAIL_BYTES = 4096;

  String processId() {
    return path.getFileName().toString();
  }

  /**
   * Tells this process from one with the same id under another home, such as the one that this home
   * was restored from.
   */
  String marker() {
    Path spools = requireNonNull(path.toAbsolutePath().getParent());
    return processId()
        + "."
        + Chain.hash(RealPath.of(spools).orElse(spools).toString()).substring(0, 12);
  }

  Path shim() {
    return path.resolve("shim.sh");
  }

  Path pidFile() {
    return path.resolve("pid");
  }

  Path input() {
    return path.resolve("in.log");
  }

  Path output() {
    return path.resolve(OUTPUT);
  }

  HookFolder hook() {
    return new HookFolder(path.resolve("hook"));
  }

  Path walls() {
    return path.resolve("walls");
  }

  /** A program that opens {@code /dev/stderr} opens that file again. */
  Map<Path, Access> openToItsProcess() {
    SequencedMap<Path, Access> open = new LinkedHashMap<>();
    open.put(hook().path(), Access.READ);
    open.put(hook().inbox(), Access.WRITE);
    open.put(stderr(), Access.WRITE);
    return open;
  }

  Path note() {
    return path.resolve("note");
  }

  Path stderr() {
    return path.resolve(STDERR);
  }

  /** Makes what is missing. An earlier attempt may have left files, or a shim that is starting. */
  void prepare() throws IOException {
    Files.createDirectories(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    for (Path file : List.of(input(), output(), stderr(), shim())) {
      if (Files.notExists(file)) {
        Files.createFile(
            file,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      }
    }
    if (Files.size(shim()) == 0) {
      try (InputStream script = requireNonNull(SpoolFolder.class.getResourceAsStream("shim.sh"))) {
        Files.write(shim(), script.readAllBytes());
      }
    }
  }

  /** Tells the shim to pass on new input, and with {@code last} to close the agent's input. */
  void ring(boolean last) throws IOException {
    Path bell = path.resolve("bell");
    if (Files.notExists(bell)) {
      return; // The shim is starting, and reads the input once before it listens.
    }
    // Opened for reading too, so that this never waits for a reader.
    try (RandomAccessFile fifo = new RandomAccessFile(bell.toFile(), "rw")) {
      // One unheard ring is enough, so the FIFO cannot fill behind an agent that never reads.
      if (last || new FileInputStream(fifo.getFD()).available() == 0) {
        fifo.write((last ? "q\n" : "\n").getBytes(US_ASCII));
      }
    }
  }

  /** Creates the pid file if no shim has done so yet, so that none can start. */
  boolean preventShimStart() {
    try {
      Files.createFile(pidFile());
      return true;
    } catch (IOException takenOrGone) {
      return false;
    }
  }

  @Nullable Integer pid() throws IOException {
    return number(pidFile());
  }

  @Nullable Integer writerPid() throws IOException {
    return number(path.resolve("writer"));
  }

  boolean hasExited() {
    return path.resolve(EXIT).toFile().length() > 0;
  }

  @Nullable Integer exitCode() {
    try {
      return number(path.resolve(EXIT));
    } catch (IOException e) {
      return null;
    }
  }

  String stderrTail() {
    return stderr(0, STDERR_TAIL_BYTES)
        .map(tail ->
            tail.start() == 0
                ? tail.text()
                : tail.text().substring(tail.text().stripTrailing().indexOf('\n') + 1))
        .orElse("")
        .strip();
  }

  /** Reads the last {@code maxBytes} past an offset, short of a character that is half written. */
  Optional<Spool.Stderr> stderr(long offset, int maxBytes) {
    try (RandomAccessFile file = new RandomAccessFile(stderr().toFile(), "r")) {
      long end = file.length();
      long start = Math.max(Math.min(offset, end), end - maxBytes);
      ByteBuffer bytes = ByteBuffer.allocate((int) (end - start));
      file.seek(start);
      file.readFully(bytes.array());
      CharBuffer text = CharBuffer.allocate(bytes.capacity());
      UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE).decode(bytes, text, false);
      return bytes.position() == 0
          ? Optional.empty()
          : Optional.of(new Spool.Stderr(text.flip().toString(), start, start + bytes.position()));
    } catch (IOException brokenSpool) {
      return Optional.empty();
    }
  }

  private static @Nullable Integer number(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      return null;
    }
    try {
      return Integer.valueOf(new String(Files.readAllBytes(file), US_ASCII).strip());
    } catch (NumberFormatException notWrittenYet) {
      return null;
    }
  }
}
