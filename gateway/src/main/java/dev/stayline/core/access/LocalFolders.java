package dev.stayline.core.access;

import dev.stayline.ground.disk.PinnedFolder;

/**
 * Checks that a device may work in a folder of this host, and notes which folder that is. Blocks.
 */
public interface LocalFolders {
  PinnedFolder pin(String folder, boolean onlyReading, Device device);

  /** For a session that arrives from another host. */
  PinnedFolder pinAgain(PinnedFolder old, Device device);
}
