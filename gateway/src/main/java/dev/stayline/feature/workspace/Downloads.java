package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations.Download;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Sends a file's bytes. Blocks. */
public final class Downloads {
  private static final int CHUNK_BYTES = 120 * 1024;

  private Downloads() {}

  public static None send(Workspace workspace, Download request, TransferPipe flow)
      throws IOException, InterruptedException {
    try (ResolvedPath resolved = workspace.find(request.path());
        FileChannel file = FileChannel.open(resolved.file().path())) {
      String stamp = FileContents.stamp(resolved.file());
      FileStat stat = FileReads.stat(resolved, null);
      if (request.version() != null && !request.version().equals(stat.version())) {
        throw changed(resolved);
      }
      long at = Math.min(requireNonNullElse(request.offset(), 0L), stat.size());
      long left = Math.min(requireNonNullElse(request.length(), Long.MAX_VALUE), stat.size() - at);
      flow.open(stat);
      while (left > 0) {
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(left, CHUNK_BYTES));
        int read = file.read(chunk, at);
        // Before the last bytes leave, so that a mixture of two versions never looks complete.
        if (read < 0 || (read == left && !stamp.equals(FileContents.stamp(resolved.file())))) {
          throw changed(resolved);
        }
        flow.send(chunk.flip());
        at += read;
        left -= read;
      }
      return None.NONE;
    }
  }

  private static StaylineException changed(ResolvedPath resolved) {
    return ErrorCode.VERSION_CONFLICT.because("'%s' has changed meanwhile", resolved.relative());
  }
}
