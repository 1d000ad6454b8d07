package dev.stayline.core.agent;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import java.io.File;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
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

  /** What an earlier release installed serves until this one's version is installed. */
  Optional<Path> installedProgram(Home home, AgentKind kind) {
    File[] versions =
        requireNonNullElse(
            home.path(HomeEntry.ADAPTERS)
                .toFile()
                .listFiles((_, name) -> name.startsWith(kind.name() + "-")),
            new File[0]);
    return Stream.concat(
            Stream.of(folderIn(home, kind.name())),
            Stream.of(versions)
                .sorted(Comparator.comparingLong(File::lastModified).reversed())
                .map(File::toPath))
        .flatMap(folder ->
            Executables.find("node_modules/.bin/" + kind.command().getFirst(), "", folder).stream())
        .findFirst();
  }
}
