package dev.stayline.core.access;

import dev.stayline.ground.disk.Place;

/**
 * Checks that a device may work in a folder of this host, and notes which folder that is. Blocks.
 */
public interface LocalFolders {
  Place pin(String folder, boolean onlyReading, Device device);

  /** For a session that arrives from another host. */
  Place pinAgain(Place old, Device device);
}
