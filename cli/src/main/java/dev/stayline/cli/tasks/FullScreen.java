package dev.stayline.cli.tasks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jline.keymap.BindingReader;
import org.jline.keymap.KeyMap;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.UserInterruptException;
import org.jline.terminal.Attributes;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.AttributedString;
import org.jline.utils.Display;
import org.jline.utils.InfoCmp.Capability;
import org.jline.utils.NonBlockingReader;

/** The whole terminal, until it is closed. */
final class FullScreen implements AutoCloseable {
  static final String UP = "up";
  static final String DOWN = "down";
  static final String ENTER = "enter";
  static final String END = "end";

  private final Terminal terminal =
      TerminalBuilder.builder().system(true).encoding(UTF_8).graphemeCluster(false).build();
  private final Attributes before = terminal.enterRawMode();
  private final Display display = new Display(terminal, true);
  private final BindingReader reader = new BindingReader(terminal.reader());
  private final KeyMap<String> keys = new KeyMap<>();

  FullScreen() throws IOException {
    Attributes raw = terminal.getAttributes();
    raw.setLocalFlag(Attributes.LocalFlag.ISIG, false);
    terminal.setAttributes(raw);
    KeyMap.range(" -~").forEach(key -> keys.bind(key, key));
    keys.bind(UP, "\033[A", "\033OA");
    keys.bind(DOWN, "\033[B", "\033OB");
    keys.bind(ENTER, "\r", "\n");
    keys.bind(END, KeyMap.ctrl('C'), KeyMap.ctrl('D'));
    // Or the last letter of another key's sequence would act.
    KeyMap.range("C-~").forEach(last -> keys.bind("", "\033[" + last, "\033O" + last));
    keys.setNomatch("");
    keys.setUnicode("");
    terminal.puts(Capability.enter_ca_mode);
    terminal.puts(Capability.cursor_invisible);
    display.clear();
  }

  /** {@code lines} is given the width and the height. */
  void draw(BiFunction<Integer, Integer, List<AttributedString>> lines) {
    Size size = terminal.getSize();
    int width = size.getColumns() > 0 ? size.getColumns() : 80;
    int height = size.getRows() > 0 ? size.getRows() : 24;
    display.resize(height, width);
    display.update(new ArrayList<>(lines.apply(width - 1, height)), 0);
    terminal.flush();
  }

  /** Returns an empty string if none comes in time. */
  String nextKey(long millis) throws IOException {
    return terminal.reader().peek(millis) == NonBlockingReader.READ_EXPIRED
        ? ""
        : requireNonNullElse(reader.readBinding(keys), END);
  }

  /** Returns nothing for an empty answer. */
  Optional<String> ask(String question) {
    return readLine(question).map(String::strip).filter(answer -> !answer.isEmpty());
  }

  /** Reads a line at the bottom. Returns nothing at Ctrl-C. */
  Optional<String> readLine(String question) {
    terminal.puts(Capability.cursor_address, Math.max(0, terminal.getSize().getRows() - 2), 0);
    terminal.puts(Capability.clr_eos);
    terminal.puts(Capability.cursor_normal);
    try {
      return Optional.of(
          LineReaderBuilder.builder()
              .terminal(terminal)
              .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
              .build()
              .readLine(question.replace("%", "%%")));
    } catch (UserInterruptException | EndOfFileException givenUp) {
      return Optional.empty();
    } finally {
      terminal.puts(Capability.cursor_invisible);
      display.clear();
    }
  }

  @Override
  public void close() throws IOException {
    terminal.puts(Capability.cursor_normal);
    terminal.puts(Capability.exit_ca_mode);
    terminal.flush();
    terminal.setAttributes(before);
    terminal.close();
  }
}
