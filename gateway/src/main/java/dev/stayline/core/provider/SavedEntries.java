package dev.stayline.core.provider;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Providers or profiles: those of the configuration, and those that an owner has added. The added
 * ones are one setting in the store, with their secrets {@link Sealing sealed}. This class reads
 * and edits that setting's rows, and {@link ProviderWriter} commits them. Thread-safe.
 */
final class SavedEntries<T> {
  private static final Logger LOG = System.getLogger(SavedEntries.class.getName());

  /** What differs between providers and profiles. */
  record Kind<T>(
      String noun, Class<T> type, Function<T, String> nameOf, UnaryOperator<T> withoutSecrets) {}

  /**
   * A stored format.
   *
   * @param shown the entry without its secrets
   * @param sealed the whole entry for each home, or nothing if it has no secret
   */
  record Row(JsonNode shown, Map<String, Sealing.Copy> sealed) {
    String name() {
      return Json.text(shown, "name", "");
    }
  }

  /** One that is {@code locked} has secrets which this home cannot open, and is without them. */
  record Entry<T>(T value, boolean locked) {}

  private final Kind<T> kind;
  private final List<T> configured;
  private final Sealing sealing;
  private final Path oldFile;

  /** What {@link #oldFile} held, until that is in the store. */
  private volatile List<T> fromOldFile = List.of();

  private volatile List<Entry<T>> added = List.of();

  SavedEntries(Kind<T> kind, List<T> configured, Sealing sealing, Path oldFile)
      throws ConfigException {
    this.kind = kind;
    this.configured = configured;
    this.sealing = sealing;
    this.oldFile = oldFile;
    try {
      if (Files.exists(oldFile)) {
        fromOldFile =
            List.copyOf(
                Json.MAPPER
                    .readerForListOf(kind.type())
                    .<List<T>>readValue(Files.readAllBytes(oldFile)));
      }
    } catch (IOException | RuntimeException e) {
      // The parser's own message could quote a secret.
      throw new ConfigException(
          "%s is damaged or cannot be read. Restore it, or remove it and add each %s again"
              .formatted(oldFile, kind.noun()));
    }
  }

  String settingName() {
    return kind.noun() + "s";
  }

  static List<Row> parse(Optional<String> setting) {
    return setting.map(json -> List.of(Json.MAPPER.readValue(json, Row[].class))).orElse(List.of());
  }

  /** Takes in the stored rows, and says whether they differ from the last. Blocks. */
  boolean learn(List<Row> rows) {
    List<Entry<T>> before = added;
    added =
        Stream.concat(
                rows.stream().map(this::open),
                fromOldFile.stream()
                    .filter(old -> indexOf(kind.nameOf().apply(old), rows) < 0)
                    .map(old -> new Entry<>(old, false)))
            .toList();
    return !added.equals(before);
  }

  private Entry<T> open(Row row) {
    return sealing
        .open(row.sealed())
        .map(json -> new Entry<>(Json.MAPPER.readValue(json, kind.type()), false))
        .orElseGet(() ->
            new Entry<>(
                Json.MAPPER.treeToValue(row.shown(), kind.type()), !row.sealed().isEmpty()));
  }

  List<T> all() {
    return Stream.concat(
            configured.stream(),
            added.stream()
                .map(Entry::value)
                .filter(each -> !isConfigured(kind.nameOf().apply(each))))
        .toList();
  }

  boolean isConfigured(String name) {
    return configured.stream().map(kind.nameOf()).anyMatch(name::equals);
  }

  /** Says why an entry is without its secrets, if it is. */
  Optional<String> problemOf(String name) {
    return added.stream()
        .filter(each -> each.locked() && kind.nameOf().apply(each.value()).equals(name))
        .filter(_ -> !isConfigured(name))
        .findFirst()
        .map(_ ->
            "the secrets of the %s '%s' were sealed for another sealing.key than this home's. Start a host that has them, restore that file, or set the %s again"
                .formatted(kind.noun(), name, kind.noun()));
  }

  T named(String name) {
    return all().stream()
        .filter(each -> kind.nameOf().apply(each).equals(name))
        .findFirst()
        .orElseThrow(() -> notFound(name));
  }

  private StaylineException notFound(String name) {
    return ErrorCode.NOT_FOUND.because(
        "There is no %s named '%s'; `stayline %s` lists them",
        kind.noun(), Excerpt.of(name, 64), settingName());
  }

  /** Returns the rows with one added or replaced. {@code edit} is given the earlier one. */
  List<Row> with(
      List<Row> rows, String name, Function<Optional<Entry<T>>, T> edit, Set<String> readers) {
    requireChangeable(name);
    List<Row> next = new ArrayList<>(rows);
    int place = indexOf(name, rows);
    if (place < 0) {
      next.add(rowOf(edit.apply(Optional.empty()), readers));
    } else {
      next.set(place, rowOf(edit.apply(Optional.of(open(rows.get(place)))), readers));
    }
    return next;
  }

  List<Row> without(List<Row> rows, String name) {
    requireChangeable(name);
    if (indexOf(name, rows) < 0) {
      throw notFound(name);
    }
    return rows.stream().filter(row -> !row.name().equals(name)).toList();
  }

  private void requireChangeable(String name) {
    if (isConfigured(name)) {
      throw ErrorCode.READ_ONLY.because(
          "The %s '%s' is set in stayline.toml, and can be changed only there", kind.noun(), name);
    }
  }

  /** Returns the rows with a copy for each reader that lacks one, where this home can make it. */
  List<Row> sharedWith(List<Row> rows, Set<String> readers) {
    return rows.stream()
        .map(row ->
            row.sealed().keySet().containsAll(readers)
                ? row
                : sealing
                    .open(row.sealed())
                    .map(json -> merged(sealing.seal(json, readers), row))
                    .orElse(row))
        .toList();
  }

  /** Returns the later row, with those of the earlier copies that it lacks. */
  private static Row merged(Map<String, Sealing.Copy> earlier, Row later) {
    Map<String, Sealing.Copy> copies = new HashMap<>(earlier);
    copies.putAll(later.sealed());
    return new Row(later.shown(), copies);
  }

  /**
   * Returns the rows with the entries of a format 1 home. Each host of such a system had its own.
   * Where two differ in their secrets alone, each host keeps its own; where they differ in more,
   * the later gets a number after its name. Doing this twice changes nothing.
   */
  List<Row> withOldFile(List<Row> rows) {
    List<Row> next = new ArrayList<>(rows);
    for (T old : fromOldFile) {
      String name = kind.nameOf().apply(old);
      Row row = rowOf(old, Set.of());
      int place = indexOf(name, next);
      for (int number = 2; place >= 0 && !isAlike(next.get(place), row); number++) {
        String other = name.substring(0, Math.min(name.length(), 60)) + "-" + number;
        JsonNode renamed = Json.tree(old).asObject().put("name", other);
        row = rowOf(Json.MAPPER.treeToValue(renamed, kind.type()), Set.of());
        place = indexOf(other, next);
      }
      if (place < 0) {
        next.add(row);
      } else {
        next.set(place, merged(next.get(place).sealed(), row));
      }
      if (!row.name().equals(name)) {
        LOG.log(
            Level.WARNING,
            "Another host has a different {0} named {1}, which all hosts use. This host''s is kept as {2}",
            kind.noun(),
            name,
            row.name());
      }
    }
    return next;
  }

  private boolean isAlike(Row one, Row other) {
    return one.sealed().isEmpty() == other.sealed().isEmpty()
        && Json.MAPPER
            .treeToValue(one.shown(), kind.type())
            .equals(Json.MAPPER.treeToValue(other.shown(), kind.type()));
  }

  /** Call it once the result of {@link #withOldFile} is stored. */
  void deleteOldFile() throws IOException {
    Files.deleteIfExists(oldFile);
    fromOldFile = List.of();
  }

  private Row rowOf(T value, Set<String> readers) {
    T shown = kind.withoutSecrets().apply(value);
    return new Row(
        Json.tree(shown),
        shown.equals(value)
            ? Map.of()
            : sealing.seal(Json.MAPPER.writeValueAsString(value), readers));
  }

  private static int indexOf(String name, List<Row> rows) {
    return rows.stream().map(Row::name).toList().indexOf(name);
  }
}
