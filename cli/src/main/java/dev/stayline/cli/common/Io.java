package dev.stayline.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jline.utils.Signals;
import org.jspecify.annotations.Nullable;

/**
 * What a command has from whoever runs it. Output is UTF-8 whatever the locale.
 *
 * @param folder what a relative path starts from
 * @param ownsProcess whether the process's terminal and signals are the command's too
 */
public record Io(
    InputStream in,
    PrintStream out,
    PrintStream err,
    Map<String, String> environment,
    Path folder,
    boolean ownsProcess) {
  public static final Io PROCESS =
      new Io(
          System.in,
          new PrintStream(
              new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)), true, UTF_8),
          new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8),
          System.getenv(),
          Path.of(""),
          true);

  public Home home() {
    return Home.locate(environment);
  }

  /** Returns a folder that was given, or else the command's own, as an absolute path. */
  public String folderOr(@Nullable Path given) {
    return requireNonNullElse(given, folder).toAbsolutePath().normalize().toString();
  }

  /** Returns an environment variable, which is empty if it is not set. */
  public String variable(String name) {
    return environment.getOrDefault(name, "");
  }

  public void onCtrlC(Runnable action) {
    if (ownsProcess) {
      Signals.register("INT", action);
    }
  }

  public static String count(long count, String noun) {
    return "%,d %s%s".formatted(count, noun, count == 1 ? "" : "s");
  }

  public void createHome() throws IOException {
    Files.createDirectories(
        home().folder(),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  /** Whether a person is at both standard input and standard output. */
  @SuppressWarnings(
      "SystemConsoleNull") // Since Java 25 there is again no console without a terminal.
  public boolean interactive() {
    return ownsProcess && System.console() != null && System.console().isTerminal();
  }

  public boolean colour() {
    return variable("NO_COLOR").isEmpty()
        && (variable("CLICOLOR_FORCE").equals("1")
            || (!"dumb".equals(variable("TERM")) && interactive()));
  }

  /** Prints one line of JSON. */
  public void json(Object value) {
    out.println(Printable.json(Json.MAPPER.writeValueAsString(value)));
  }

  public void say(String text) {
    out.println(Printable.text(text));
  }

  /** Prints a file's text. Into a pipe it goes unchanged, so that a patch still applies. */
  public void content(String text) {
    out.print(outputIsTerminal() ? Printable.text(text) : text);
    out.flush();
  }

  /**
   * Java's console also asks about standard input. Where the system does not say, it is taken for
   * one.
   */
  public boolean outputIsTerminal() {
    return ownsProcess && StreamKind.of("/dev/stdout") == StreamKind.DEVICE;
  }

  /** Prints what is not the command's result. */
  public void note(String text) {
    err.println(Printable.text(text));
  }

  public void noteIfAtTerminal(String text) {
    if (interactive()) {
      note(text);
    }
  }

  public void table(List<String> heading, Stream<List<String>> rows) {
    table(Stream.concat(Stream.of(heading), rows).toList());
  }

  public void table(List<List<String>> rows) {
    List<List<String>> cells =
        rows.stream().map(row -> row.stream().map(Printable::line).toList()).toList();
    int[] widths = new int[rows.getFirst().size()];
    cells.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
    for (List<String> row : cells) {
      out.println(
          IntStream.range(0, widths.length)
              .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
              .collect(joining("  "))
              .stripTrailing());
    }
  }

  /** Asks the person at the terminal. Anything but a yes is a no. */
  public boolean confirm(String question) {
    String answer = requireNonNull(System.console()).readLine("%s [y/N] ", question);
    return answer != null && answer.strip().matches("(?i)y|yes");
  }

  /** Reads what must not show on a screen: typed unseen at a terminal, or else piped in. */
  public String readSecret(String prompt) throws IOException {
    return interactive()
        ? new String(
            requireNonNullElse(
                requireNonNull(System.console()).readPassword("%s", prompt), new char[0]))
        : readInput();
  }

  /** Reads standard input as text: UTF-8, or UTF-16 with a byte-order mark. */
  public String readInput() throws IOException {
    try {
      return TextForm.unicodeOf(in.readAllBytes());
    } catch (NotUnicodeException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "Line %d of standard input is not UTF-8; convert it with iconv", e.line());
    }
  }

  /** Asks a person for a line. An empty one gives {@code usual}, and the end of input cancels. */
  public String ask(String question, String usual) {
    String answer =
        requireNonNull(System.console())
            .readLine(
                "%s%s ",
                Printable.line(question),
                usual.isEmpty() ? "" : " [" + Printable.line(usual) + "]");
    if (answer == null) {
      throw ErrorCode.CANCELLED.because("There was no answer");
    }
    return answer.isBlank() ? usual : answer.strip();
  }

  /** Says whether a browser can be opened on this machine. */
  public boolean hasScreen() {
    return System.getProperty("os.name").startsWith("Mac")
        || !variable("DISPLAY").isEmpty()
        || !variable("WAYLAND_DISPLAY").isEmpty();
  }
}
