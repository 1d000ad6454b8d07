package dev.stayline.client;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.TransferOperations.BeginUpload;
import dev.stayline.protocol.operation.TransferOperations.Download;
import dev.stayline.protocol.operation.TransferOperations.SendUpload;
import dev.stayline.protocol.operation.TransferOperations.UploadRef;
import dev.stayline.protocol.operation.TransferOperations.UploadState;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Moves whole files, and goes on from where it was whenever the connection or the gateway comes
 * back. Every method blocks.
 */
public final class Transfers {
  private static final int CHUNK_BYTES = 120 * 1024;

  /** How often in a row to try again without having moved a byte. */
  private static final int FRUITLESS_ATTEMPTS = 5;

  /** Hears how far a transfer has come, on the caller's thread. */
  public interface Progress {
    void at(long bytes, long size);
  }

  private interface Attempt {
    FileStat run(Connection connection) throws IOException, InterruptedException;
  }

  private final StaylineClient client;
  private final @Nullable String sessionId;
  private final @Nullable String workspaceId;
  private final Progress progress;
  private long reached;

  /** One transfer at a time. */
  public Transfers(StaylineClient client, WorkspaceRef workspace, Progress progress) {
    this.client = client;
    this.sessionId = workspace.sessionId();
    this.workspaceId = workspace.workspaceId();
    this.progress = progress;
  }

  /**
   * Uploads a file. A later call for the same content and path also goes on where this one stopped.
   */
  public FileStat push(Path file, String path, boolean overwrite)
      throws IOException, InterruptedException {
    long size = Files.size(file);
    BeginUpload plan =
        new BeginUpload(
            sessionId,
            workspaceId,
            path,
            size,
            Chain.hash(file),
            null,
            overwrite,
            Files.getPosixFilePermissions(file).contains(PosixFilePermission.OWNER_EXECUTE));
    return persist(connection -> {
      UploadState state = StaylineClient.waitFor(connection.call(TransferOperations.BEGIN, plan));
      if (state.complete()) {
        FileStat there =
            StaylineClient.waitFor(
                connection.call(
                    WorkspaceOperations.STAT, new StatFile(sessionId, workspaceId, path, null)));
        return there.withChecksum(plan.sha256());
      }
      try (DataChannel channel =
          StaylineClient.waitFor(
              connection.openToGateway(
                  TransferOperations.SEND,
                  id ->
                      new SendUpload(
                          sessionId, workspaceId, state.transferId(), state.offset(), id)))) {
        send(file, state.offset(), size, channel);
        requireWhole((DataChannel.Closed) channel.receive());
      }
      return StaylineClient.waitFor(
          connection.call(
              TransferOperations.FINISH,
              new UploadRef(sessionId, workspaceId, state.transferId())));
    });
  }

  private void send(Path file, long offset, long size, DataChannel channel)
      throws IOException, InterruptedException {
    try (FileChannel source = FileChannel.open(file)) {
      InputStream in = Channels.newInputStream(source.position(offset));
      for (long at = offset; at < size; ) {
        byte[] chunk = new byte[(int) Math.min(CHUNK_BYTES, size - at)];
        if (in.readNBytes(chunk, 0, chunk.length) < chunk.length) {
          throw new IOException(file + " became shorter while it was being sent");
        }
        channel.send(chunk);
        at += chunk.length;
        moved(at, size);
      }
    } catch (StaylineException closed) {
      requireWhole((DataChannel.Closed) channel.receive());
    }
  }

  /**
   * Downloads a file into a hidden one beside {@code file}, which takes that name once its checksum
   * is right.
   */
  public FileStat pull(String path, Path file) throws IOException, InterruptedException {
    FileStat wanted =
        StaylineClient.waitFor(
            client.insist(
                WorkspaceOperations.STAT, new StatFile(sessionId, workspaceId, path, true)));
    String sha256 = requireNonNull(wanted.sha256());
    Path part =
        file.resolveSibling(
            ".stayline-" + Chain.hash(sha256 + file.getFileName()).substring(0, 16) + ".part");
    Set<OpenOption> appending =
        Set.of(StandardOpenOption.CREATE, StandardOpenOption.APPEND, NOFOLLOW_LINKS);
    // Given at creation, so that the umask applies.
    int mode = Integer.parseInt(wanted.mode(), 8) | 0600;
    Set<PosixFilePermission> permissions =
        PosixFilePermissions.fromString(
            IntStream.range(0, 9)
                .mapToObj(i -> (mode & (0400 >> i)) == 0 ? "-" : "rwx".substring(i % 3, i % 3 + 1))
                .collect(joining()));
    try (FileChannel out =
        FileChannel.open(part, appending, PosixFilePermissions.asFileAttribute(permissions))) {
      if (out.tryLock() == null) {
        throw new IOException("Another download of " + file + " is under way");
      }
      persist(connection -> receive(connection, path, wanted, out));
      out.force(true);
    } catch (StaylineException e) {
      if (e.is(ErrorCode.VERSION_CONFLICT)) {
        Files.delete(part);
      }
      throw e;
    }
    if (!Chain.hash(part).equals(sha256)) {
      Files.delete(part);
      throw ErrorCode.CHECKSUM_MISMATCH.because(
          "What arrived is not the file that was announced, and was thrown away. Try again");
    }

    Files.move(part, file, StandardCopyOption.ATOMIC_MOVE);
    return wanted;
  }

  private FileStat receive(Connection connection, String path, FileStat wanted, FileChannel out)
      throws IOException, InterruptedException {
    long offset = out.size();
    try (DataChannel channel =
        StaylineClient.waitFor(
            connection.openToGateway(
                TransferOperations.RECEIVE,
                id ->
                    new Download(
                        sessionId, workspaceId, path, id, offset, null, wanted.version())))) {
      for (long at = offset; ; moved(at, wanted.size())) {
        DataChannel.Item item = channel.receive();
        if (item instanceof DataChannel.Closed end) {
          requireWhole(end);
          return wanted;
        }
        for (ByteBuffer bytes = ((DataChannel.Data) item).bytes(); bytes.hasRemaining(); ) {
          at += out.write(bytes);
        }
      }
    }
  }

  private void moved(long bytes, long size) {
    reached = Math.max(reached, bytes);
    progress.at(bytes, size);
  }

  private FileStat persist(Attempt attempt) throws IOException, InterruptedException {
    reached = 0;
    for (int fruitless = 0; ; Thread.sleep(100L * fruitless)) {
      long before = reached;
      try {
        return attempt.run(StaylineClient.waitFor(client.connection()));
      } catch (StaylineException e) {
        fruitless = reached > before ? 1 : fruitless + 1;
        if (fruitless > FRUITLESS_ATTEMPTS
            || Stream.of(ErrorCode.CONNECTION_LOST, ErrorCode.CHANNEL_CLOSED, ErrorCode.STOPPING)
                .noneMatch(e::is)) {
          throw e;
        }
      }
    }
  }

  /** A channel's reason is an error's code, in lower case. */
  private static void requireWhole(DataChannel.Closed end) {
    if (!end.reason().isEmpty()) {
      String code =
          ErrorCode.of(end.reason().toUpperCase(Locale.ROOT))
              .map(ErrorCode::code)
              .orElse(end.reason());
      throw new StaylineException(
          new Failure(
              code,
              code.equals(ErrorCode.VERSION_CONFLICT.code())
                  ? "The file changed while it was being sent"
                  : "The transfer stopped: " + code,
              null));
    }
  }
}
