package dev.stayline.core.provider;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * Named things: those of the configuration, and those that an owner has added, in a private file.
 * Thread-safe.
 */
final class SavedEntries<T> {
  private final String noun;
  private final Path file;
  private final Function<T, String> nameOf;
  private final List<T> configured;
  private volatile List<T> added;

  SavedEntries(
      String noun, Path file, Class<T[]> type, Function<T, String> nameOf, List<T> configured)
      throws ConfigException {
    this.noun = noun;
    this.file = file;
    this.nameOf = nameOf;
    this.configured = configured;
    try {
      added =
          Files.exists(file)
              ? List.of(Json.MAPPER.readValue(Files.readAllBytes(file), type))
              : List.of();
    } catch (IOException | JacksonException e) {
      // The parser's own message could quote a secret.
      throw new ConfigException(
          "%s is damaged or cannot be read. Restore it, or remove it and add each %s again"
              .formatted(file, noun));
    }
  }

  List<T> all() {
    return Stream.concat(
            configured.stream(), added.stream().filter(each -> !isConfigured(nameOf.apply(each))))
        .toList();
  }

  boolean isConfigured(String name) {
    return configured.stream().map(nameOf).anyMatch(name::equals);
  }

  Optional<T> find(String name) {
    return all().stream().filter(each -> nameOf.apply(each).equals(name)).findFirst();
  }

  T named(String name) {
    return find(name)
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no %s named '%s'; `stayline %ss` lists them",
                noun, Content.excerpt(name, 64), noun));
  }

  /** Replaces one, or with null removes it. Blocks until that is synced. */
  synchronized void put(String name, @Nullable T value) throws IOException {
    if (isConfigured(name)) {
      throw ErrorCode.READ_ONLY.because(
          "The %s '%s' is set in stayline.toml, and can be changed only there", noun, name);
    }
    if (value == null) {
      named(name);
    }
    List<T> next = new ArrayList<>(added);
    int place = next.stream().map(nameOf).toList().indexOf(name);
    next.removeIf(each -> nameOf.apply(each).equals(name));
    if (value != null) {
      next.add(place < 0 ? next.size() : place, value);
    }
    PrivateFile.write(file, Json.MAPPER.writeValueAsString(next));
    added = List.copyOf(next);
  }
}
