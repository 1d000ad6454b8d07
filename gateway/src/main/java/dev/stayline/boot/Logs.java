package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.config.LogSettings;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.logging.ConsoleHandler;
import java.util.logging.FileHandler;
import java.util.logging.Formatter;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Sends the process's log to standard error, and as lines of JSON to rotating files in the home.
 */
public final class Logs implements AutoCloseable {
  private static final Logger ROOT = Logger.getLogger("");

  /**
   * Only ours goes below info, since libraries then log what they send. The reference keeps its
   * level.
   */
  private static final Logger OWN = Logger.getLogger("dev.stayline");

  /** Netty says here that a late answer could not be written, once the doors have closed. */
  private static final Logger AFTER_CLOSING =
      Logger.getLogger("io.netty.util.concurrent.DefaultPromise.rejectedExecution");

  private final FileHandler files;

  Logs(Home home, LogSettings settings, Limits limits) throws IOException {
    Path folder = Files.createDirectories(home.path(HomeEntry.LOGS));
    files =
        new FileHandler(
            folder.toString().replace("%", "%%") + "/gateway.%g.jsonl",
            limits.bytes(Limit.LOG_FILE),
            limits.amount(Limit.LOG_FILES),
            true);
    files.setEncoding(UTF_8.name());
    files.setFormatter(new Lines(LogSettings.Format.JSON));
    ROOT.addHandler(files);
    apply(settings);
  }

  public static void apply(LogSettings settings) {
    // The two kinds of level have the same numbers.
    Level level = Level.parse(Integer.toString(settings.level().getSeverity()));
    OWN.setLevel(level);
    AFTER_CLOSING.setLevel(Level.OFF);
    for (Handler console : ROOT.getHandlers()) {
      if (console instanceof ConsoleHandler) {
        console.setFormatter(new Lines(settings.format()));
        console.setLevel(level);
      }
    }
  }

  /** For a gateway whose standard error is a file that nothing rotates. */
  public static void keepOffStandardError() {
    Arrays.stream(ROOT.getHandlers())
        .filter(ConsoleHandler.class::isInstance)
        .forEach(ROOT::removeHandler);
  }

  /** Logs to the files only, for what the command already prints on the terminal. */
  void note(String message) {
    LogRecord record = new LogRecord(Level.INFO, message);
    record.setLoggerName(OWN.getName());
    files.publish(record);
  }

  @Override
  public void close() {
    note("The gateway has stopped");
    ROOT.removeHandler(files);
    files.close();
  }

  private static final class Lines extends Formatter {
    private record Entry(
        String at,
        String level,
        String logger,
        String thread,
        String message,
        @Nullable String error) {}

    private final LogSettings.Format format;

    Lines(LogSettings.Format format) {
      this.format = format;
    }

    @Override
    public String format(LogRecord record) {
      Entry entry =
          new Entry(
              record.getInstant().truncatedTo(ChronoUnit.MILLIS).toString(),
              nameOf(record.getLevel()),
              String.valueOf(record.getLoggerName()),
              Thread.currentThread().getName(),
              String.valueOf(formatMessage(record)),
              traceOf(record.getThrown()));
      if (format == LogSettings.Format.JSON) {
        return Json.MAPPER.writeValueAsString(entry) + "\n";
      }
      // Whatever a message quotes can neither pass for another record nor steer a terminal.
      String text =
          entry.message() + (entry.error() == null ? "" : "\n" + entry.error().stripTrailing());
      return "%s %s %s\n"
          .formatted(
              entry.at(),
              entry.level().toUpperCase(Locale.ROOT),
              text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "\ufffd").replace("\n", "\n  "));
    }

    private static String nameOf(Level level) {
      int value = level.intValue();
      return value >= Level.SEVERE.intValue()
          ? "error"
          : value >= Level.WARNING.intValue()
              ? "warning"
              : value >= Level.INFO.intValue() ? "info" : "debug";
    }

    private static @Nullable String traceOf(@Nullable Throwable thrown) {
      if (thrown == null) {
        return null;
      }
      StringWriter trace = new StringWriter();
      thrown.printStackTrace(new PrintWriter(trace));
      return trace.toString();
    }
  }
}
