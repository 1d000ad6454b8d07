package dev.stayline.boot;

import dev.stayline.feature.cluster.HostSettings;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.store.postgres.Postgres;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import tools.jackson.core.JacksonException;

/**
 * Which host a home is, and in which PostgreSQL database. It is kept in {@code host.json}, so these
 * names are a stored format.
 */
record HostIdentity(String hostId, String databaseId) {
  static Optional<HostIdentity> of(Home home) throws IOException {
    Path file = home.path(HomeEntry.HOST_IDENTITY);
    try {
      return Files.exists(file)
          ? Optional.of(Json.MAPPER.readValue(Files.readAllBytes(file), HostIdentity.class))
          : Optional.empty();
    } catch (JacksonException e) {
      throw new IOException(
          file + " is damaged. Restore it, or remove it to join as a new host", e);
    }
  }

  static ConfigException lacksUrl(Home home) {
    return new ConfigException(
        "This home's sessions are in PostgreSQL, and the configuration has no url under [store]. Put it back, or remove %s to start afresh"
            .formatted(home.path(HomeEntry.HOST_IDENTITY)));
  }

  void requireIn(Postgres database, Home home) throws ConfigException {
    if (!database.identify().equals(Optional.of(databaseId))) {
      throw new ConfigException(
          "%s is not the database that has this home's sessions. Correct url under [store], or remove %s to join it as a new host"
              .formatted(database.settings(), home.path(HomeEntry.HOST_IDENTITY)));
    }
  }

  void saveIn(Home home) throws IOException {
    PrivateFile.write(
        home.path(HomeEntry.HOST_IDENTITY), Json.MAPPER.writeValueAsString(this) + "\n");
  }

  /** By default the machine's name, and enough of the id to tell two homes on it apart. */
  String nameFrom(HostSettings settings) {
    if (settings.name() != null) {
      return settings.name();
    }
    String machine;
    try {
      machine = InetAddress.getLocalHost().getHostName().replaceAll("\\..*|[^\\w-]", "");
    } catch (UnknownHostException e) {
      machine = "host";
    }
    return machine + "-" + hostId.substring(0, 4);
  }
}
