package dev.stayline.protocol;

import java.nio.file.Path;
import java.util.Map;

/** The folder that holds a gateway's state, and through which commands find the gateway. */
public record Home(Path folder) {
  /** What a running gateway leaves in {@link #addressFile}. */
  public record Address(long pid, String url, String socket) {}

  public Home {
    folder = folder.toAbsolutePath().normalize();
  }

  /** Returns {@code $STAYLINE_HOME}, or else the platform's per-user state folder. */
  public static Home locate(Map<String, String> environment) {
    String chosen = environment.getOrDefault("STAYLINE_HOME", "");
    if (!chosen.isEmpty()) {
      return new Home(Path.of(chosen));
    }
    Path user = userFolder(environment);
    if (System.getProperty("os.name").startsWith("Mac")) {
      return new Home(user.resolve("Library/Application Support/stayline"));
    }
    String state = environment.getOrDefault("XDG_STATE_HOME", "");
    return new Home(
        (state.isEmpty() ? user.resolve(".local/state") : Path.of(state)).resolve("stayline"));
  }

  public Path path(HomeEntry entry) {
    return folder.resolve(entry.fileName());
  }

  public Path configFile() {
    return path(HomeEntry.CONFIGURATION);
  }

  public Path publicKeyFile() {
    return path(HomeEntry.PUBLIC_KEY);
  }

  public Path hostKeysFile() {
    return path(HomeEntry.HOST_KEYS);
  }

  public Path addressFile() {
    return path(HomeEntry.ADDRESS);
  }

  /** Returns the folder that {@code ~} stands for. */
  public static Path userFolder(Map<String, String> environment) {
    String named = environment.getOrDefault("HOME", "");
    return Path.of(named.isEmpty() ? System.getProperty("user.home") : named);
  }
}
