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
    Path user = Path.of(environment.getOrDefault("HOME", System.getProperty("user.home")));
    if (System.getProperty("os.name").startsWith("Mac")) {
      return new Home(user.resolve("Library/Application Support/stayline"));
    }
    String state = environment.getOrDefault("XDG_STATE_HOME", "");
    return new Home(
        (state.isEmpty() ? user.resolve(".local/state") : Path.of(state)).resolve("stayline"));
  }

  /** Holds a folder for each session, named by its id and deleted with it. */
  public Path sessions() {
    return folder.resolve("sessions");
  }

  public Path configFile() {
    return folder.resolve("stayline.toml");
  }

  /** Holds the key that verifies this gateway's transcripts. */
  public Path publicKeyFile() {
    return folder.resolve("signing.pub");
  }

  /** Holds the public keys of all hosts that have shared this gateway's store, if any have. */
  public Path hostKeysFile() {
    return folder.resolve("hosts.pub");
  }

  public Path addressFile() {
    return folder.resolve("gateway.json");
  }
}
