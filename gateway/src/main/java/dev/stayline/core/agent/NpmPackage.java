package dev.stayline.core.agent;

import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * How an agent is installed.
 *
 * @param version the one that the tests run
 * @param needsScripts whether it works only after its install scripts have run
 * @param adapts the agent's own program, if this is an adapter for that
 */
public record NpmPackage(
    String name, String version, boolean needsScripts, @Nullable String adapts) {
  public String pinned() {
    return name + "@" + version;
  }

  /**
   * Returns where it is installed in a home. Each version has a folder, so an upgrade changes
   * nothing under a running agent.
   */
  public Path folderIn(Home home, String agent) {
    return home.path(HomeEntry.ADAPTERS).resolve(agent + "-" + version);
  }
}
