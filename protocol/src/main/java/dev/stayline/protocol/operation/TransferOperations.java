package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Operations that move whole files, of any size, and go on where they were cut. */
@OperationGroup.Listed(as = "transfers")
public final class TransferOperations implements OperationGroup {
  public static final Operation<BeginUpload, UploadState> BEGIN =
      new Operation<>(
          "transfer.begin",
          Role.DRIVER,
          BeginUpload.class,
          UploadState.class,
          "Begins an upload or, called again with the same `sha256`, says how much of it has arrived. Nothing is left to do if it is `complete`.");

  public static final Operation<SendUpload, None> SEND =
      new Operation<>(
          "transfer.send",
          Role.DRIVER,
          SendUpload.class,
          None.class,
          "Opens a `channel` of kind 0 that takes an upload's bytes from `offset`. The gateway closes it once it has them all. Needs a connection.");

  public static final Operation<UploadRef, FileStat> FINISH =
      new Operation<>(
          "transfer.finish",
          Role.DRIVER,
          UploadRef.class,
          FileStat.class,
          "Checks an upload, and puts it under its name atomically.");

  public static final Operation<UploadRef, None> ABORT =
      new Operation<>(
          "transfer.abort",
          Role.DRIVER,
          UploadRef.class,
          None.class,
          "Throws an unfinished upload away.");

  public static final Operation<Download, FileStat> RECEIVE =
      new Operation<>(
          "transfer.receive",
          Role.OBSERVER,
          Download.class,
          FileStat.class,
          "Opens a `channel` of kind 0 that brings a file's bytes from `offset`, if it still has that `version`. Needs a connection.");

  /** The kind of a transfer's channel. */
  public static final int KIND = 0;

  /**
   * An event on an upload's channel: no more bytes are coming. The gateway closes it once it has
   * written the rest.
   */
  public static final String END = "end";

  private TransferOperations() {}

  /**
   * To replace a file, give its {@code version}, or {@code overwrite}. It then keeps its mode,
   * whatever {@code executable} says.
   */
  public record BeginUpload(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String path,
      Long size,
      @Nullable String sha256,
      @Nullable String version,
      @Nullable Boolean overwrite,
      @Nullable Boolean executable)
      implements AboutWorkspace {
    public BeginUpload {
      if (sha256 != null && !sha256.matches("[0-9a-f]{64}")) {
        throw ErrorCode.INVALID_PARAMS.because("'sha256' must be 64 lower-case hexadecimal digits");
      }
    }
  }

  /** It is complete if the file is there already, with that checksum. */
  public record UploadState(String transferId, long offset, boolean complete) {}

  /** The input of an operation that opens a channel. */
  public interface OnChannel {
    Integer channel();

    /** Returns the same input for another channel. */
    Record on(int other);
  }

  /** The input of an operation whose channel runs both ways, and may be silent for any time. */
  public interface Tunnel extends OnChannel {
    long PATIENCE_MILLIS = TimeUnit.DAYS.toMillis(3650);
  }

  public record SendUpload(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String transferId,
      Long offset,
      Integer channel)
      implements AboutWorkspace, OnChannel {
    @Override
    public SendUpload on(int other) {
      return new SendUpload(sessionId, workspaceId, transferId, offset, other);
    }
  }

  public record UploadRef(
      @Nullable String sessionId, @Nullable String workspaceId, String transferId)
      implements AboutWorkspace {}

  public record Download(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String path,
      Integer channel,
      @Nullable Long offset,
      @Nullable Long length,
      @Nullable String version)
      implements AboutWorkspace, OnChannel {
    @Override
    public Download on(int other) {
      return new Download(sessionId, workspaceId, path, other, offset, length, version);
    }
  }
}
