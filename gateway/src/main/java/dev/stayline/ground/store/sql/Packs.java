package dev.stayline.ground.store.sql;

import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import com.github.luben.zstd.util.Native;
import java.nio.file.Path;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * The compressed form of events' lines. A base is other lines, which these may repeat at almost no
 * cost.
 */
public final class Packs {
  /**
   * A larger row stays as it is, so that no read holds much more than the events that it asks for.
   */
  static final int MAX_BYTES = 2 << 20;

  /** Far enough back to reach all of a base. */
  private static final int WINDOW_BITS = 22;

  private Packs() {}

  /** Do it while there is room on the disk, which a full one must still be read without. Blocks. */
  public static void loadLibraryThrough(Path folder) {
    Native.load(folder.toFile());
  }

  static byte[] pack(byte[] lines, byte @Nullable [] base) {
    try (ZstdCompressCtx zstd = new ZstdCompressCtx()) {
      zstd.setChecksum(true).setWindowLog(WINDOW_BITS);
      return (base == null ? zstd : zstd.loadDict(base)).compress(lines);
    }
  }

  static byte[] unpack(byte[] pack, int size, byte @Nullable [] base) throws SQLException {
    try (ZstdDecompressCtx zstd = new ZstdDecompressCtx()) {
      return (base == null ? zstd : zstd.loadDict(base))
          .decompress(pack, Math.clamp(size, 0, MAX_BYTES));
    } catch (ZstdException e) {
      throw new SQLException("packed events are damaged: " + e.getMessage(), e);
    }
  }
}
