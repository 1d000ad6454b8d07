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
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** This process's streams and home. Output is UTF-8 whatever the locale. */
public final class Io {
  public static final PrintStream OUT =
      new PrintStream(
          new BufferedOutputStream(new FileOutputStream(FileDescriptor.out)), true, UTF_8);
  public static final PrintStream ERR =
      new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);

  private Io() {}

  public static Home home() {
    return Home.locate(System.getenv());
  }

  public static String count(long count, String noun) {
    return "%,d %s%s".formatted(count, noun, count == 1 ? "" : "s");
  }

  public static void createHome() throws IOException {
    Files.createDirectories(
        home().folder(),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  /** Whether a person is at both standard input and standard output. */
  @SuppressWarnings(
      "SystemConsoleNull") // Since Java 25 there is again no console without a terminal.
  public static boolean interactive() {
    return System.console() != null && System.console().isTerminal();
  }

  public static boolean colour() {
    return System.getenv().getOrDefault("NO_COLOR", "").isEmpty()
        && !"dumb".equals(System.getenv("TERM"))
        && interactive();
  }

  /** Prints one line of JSON. */
  public static void json(Object value) {
    OUT.println(Printable.json(Json.MAPPER.writeValueAsString(value)));
  }

  public static void say(String text) {
    OUT.println(Printable.text(text));
  }

  /** Prints a file's text. Into a pipe it goes unchanged, so that a patch still applies. */
  public static void content(String text) {
    OUT.print(outputIsTerminal() ? Printable.text(text) : text);
    OUT.flush();
  }

  /**
   * Java's console also asks about standard input. Where the system does not say, it is taken for
   * one.
   */
  public static boolean outputIsTerminal() {
    return StreamKind.of("/dev/stdout") == StreamKind.DEVICE;
  }

  /** Prints what is not the command's result. */
  public static void note(String text) {
    ERR.println(Printable.text(text));
  }

  public static void noteIfAtTerminal(String text) {
    if (interactive()) {
      note(text);
    }
  }

  public static void table(List<String> heading, Stream<List<String>> rows) {
    table(Stream.concat(Stream.of(heading), rows).toList());
  }

  public static void table(List<List<String>> rows) {
    List<List<String>> cells =
        rows.stream().map(row -> row.stream().map(Printable::line).toList()).toList();
    int[] widths = new int[rows.getFirst().size()];
    cells.forEach(row -> Arrays.setAll(widths, i -> Math.max(widths[i], row.get(i).length())));
    for (List<String> row : cells) {
      OUT.println(
          IntStream.range(0, widths.length)
              .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
              .collect(joining("  "))
              .stripTrailing());
    }
  }

  /** Asks the person at the terminal. Anything but a yes is a no. */
  public static boolean confirm(String question) {
    String answer = requireNonNull(System.console()).readLine("%s [y/N] ", question);
    return answer != null && answer.strip().matches("(?i)y|yes");
  }

  /** Reads what must not show on a screen: typed unseen at a terminal, or else piped in. */
  public static String readSecret(String prompt) throws IOException {
    return interactive()
        ? new String(
            requireNonNullElse(
                requireNonNull(System.console()).readPassword("%s", prompt), new char[0]))
        : readInput();
  }

  /** Reads standard input as text: UTF-8, or UTF-16 with a byte-order mark. */
  public static String readInput() throws IOException {
    try {
      return TextForm.unicodeOf(System.in.readAllBytes());
    } catch (NotUnicodeException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "Line %d of standard input is not UTF-8; convert it with iconv", e.line());
    }
  }
}
