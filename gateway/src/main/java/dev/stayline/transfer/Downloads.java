package dev.stayline.transfer;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations.Download;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.workspace.Contents;
import dev.stayline.workspace.Reading;
import dev.stayline.workspace.Spot;
import dev.stayline.workspace.Workspace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** Sends a file's bytes. Blocks. */
public final class Downloads {
  private static final int CHUNK_BYTES = 120 * 1024;

  private Downloads() {}

  public static None send(Workspace workspace, Download request, Flow flow)
      throws IOException, InterruptedException {
    try (Spot spot = workspace.find(request.path());
        FileChannel file = FileChannel.open(spot.file().path())) {
      String stamp = Contents.stamp(spot.file());
      FileStat stat = Reading.stat(spot, null);
      if (request.version() != null && !request.version().equals(stat.version())) {
        throw changed(spot);
      }
      long at = Math.min(requireNonNullElse(request.offset(), 0L), stat.size());
      long left = Math.min(requireNonNullElse(request.length(), Long.MAX_VALUE), stat.size() - at);
      flow.open(stat);
      while (left > 0) {
        ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(left, CHUNK_BYTES));
        int read = file.read(chunk, at);
        // Before the last bytes leave, so that a mixture of two versions never looks complete.
        if (read < 0 || (read == left && !stamp.equals(Contents.stamp(spot.file())))) {
          throw changed(spot);
        }
        flow.send(chunk.flip());
        at += read;
        left -= read;
      }
      return None.NONE;
    }
  }

  private static StaylineException changed(Spot spot) {
    return ErrorCode.VERSION_CONFLICT.because("'%s' has changed meanwhile", spot.relative());
  }
}
