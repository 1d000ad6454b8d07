package dev.stayline.ground.store.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.SQLException;

/** A schema is built by numbered SQL files, and its format is the number of the last. */
public final class Formats {
  private Formats() {}

  public static void requireReadable(int found, int latest) throws SQLException {
    if (found > latest) {
      throw new SQLException(
          "it has format %d, and this version of Stayline reads up to %d; upgrade Stayline"
              .formatted(found, latest));
    }
  }

  /** Reads one of the files beside a class. */
  public static String script(Class<?> neighbour, int version) {
    try (InputStream file = requireNonNull(neighbour.getResourceAsStream(version + ".sql"))) {
      return new String(file.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
