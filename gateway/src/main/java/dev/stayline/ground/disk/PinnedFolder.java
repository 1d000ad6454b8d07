package dev.stayline.ground.disk;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A folder, identified so that another one at the same path is noticed. A session stores its own,
 * so these names are a stored format.
 *
 * @param root its real path
 * @param identity its device and inode, by which another folder at that path is told apart
 * @param source for a worktree, the folder that it was made from
 */
public record PinnedFolder(
    String root, String identity, boolean readOnly, @Nullable String source) {
  public static PinnedFolder pin(String folder, boolean readOnly, @Nullable String source) {
    if (!folder.startsWith("/") || folder.contains("\0")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A folder must be given as an absolute path on the gateway's machine, and %s is not",
          Excerpt.of(folder, 300));
    }
    try {
      Path real = Path.of(folder).toRealPath();
      try (FileHandle handle = FileHandle.of(real)) {
        if (!handle.attributes().isDirectory()) {
          throw new NotDirectoryException(folder);
        }
        return new PinnedFolder(real.toString(), handle.identity(), readOnly, source);
      }
    } catch (IOException e) {
      throw FileErrors.about(folder, e);
    }
  }

  /** Takes hold of the folder, if it is still the one that was pinned. */
  public FileHandle hold() throws IOException {
    FileHandle handle = FileHandle.of(Path.of(root));
    if (handle.attributes().isDirectory() && isSameFolder(handle)) {
      return handle;
    }
    handle.close();
    throw ErrorCode.OUTSIDE_WORKSPACE.because(
        "%s is not the folder that it was when the workspace was opened. If that is as it should be, `stayline files reopen` or workspace.reopen takes the new one",
        root);
  }

  /**
   * Btrfs, NFS and overlays number their devices anew at each mount. On another device, the same
   * inode is therefore the same folder, unless a symbolic link has led there.
   */
  private boolean isSameFolder(FileHandle handle) throws IOException {
    String now = handle.identity();
    return now.equals(identity)
        || (identity.endsWith(now.substring(now.indexOf(':')))
            && handle.path().toRealPath().equals(Path.of(root)));
  }

  /** Returns the folder by which the workspace roots judge it. */
  public String origin() {
    return source != null ? source : root;
  }

  /** Says whether this folder or one above it has a {@code .git}, without asking git. */
  @JsonIgnore
  public boolean isInRepository() {
    return Trees.checkoutAround(Path.of(root)).isPresent();
  }
}
