package dev.stayline.cli.chat;

import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Screen;
import dev.stayline.cli.display.Style;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jline.reader.LineReader;
import org.jline.reader.impl.DefaultParser;
import org.jline.reader.impl.LineReaderImpl;
import org.jline.terminal.Terminal;
import org.jline.utils.AttributedString;
import org.jspecify.annotations.Nullable;

/**
 * A line editor with a transcript above it. Finished lines scroll away; the line that is still
 * streaming is drawn as part of the prompt, so typing and output never tear each other.
 */
final class LiveScreen extends LineReaderImpl implements Screen {
  private final boolean colour;

  // Guarded by the editor's lock.
  private final StringBuilder partial = new StringBuilder();
  private Style partialStyle = Style.PLAIN;
  private String status = "";
  private Style statusStyle = Style.FAINT;

  LiveScreen(Terminal terminal, boolean colour) throws IOException {
    super(terminal, "stayline");
    this.colour = colour;
    // A prompt is shown when the journal has it, so the typed line itself is erased.
    setOpt(LineReader.Option.ERASE_LINE_ON_FINISH);
    setOpt(LineReader.Option.DISABLE_EVENT_EXPANSION);
    unsetOpt(LineReader.Option.HISTORY_IGNORE_SPACE);
    setParser(new DefaultParser().escapeChars(null).quoteChars(new char[0]));
    setVariable(SECONDARY_PROMPT_PATTERN, "  ");
  }

  @Override
  public void stream(Style style, String text) {
    change(finished -> {
      if (style != partialStyle) {
        finishPartial(finished);
        partialStyle = style;
      }
      Printable.text(text).replace("\t", "    ").codePoints().forEach(c -> append(c, finished));
    });
  }

  /** Wraps at spaces, which also keeps the part that is redrawn down to one row. */
  private void append(int codePoint, List<String> finished) {
    if (codePoint == '\n') {
      finished.add(take(partial.length()));
      return;
    }
    int width = terminal.getWidth() > 20 ? terminal.getWidth() : 80;
    if (partial.length() >= width - 1) {
      int space = partial.lastIndexOf(" ") + 1;
      finished.add(take(space > width / 2 ? space : partial.length()));
    }
    partial.appendCodePoint(codePoint);
  }

  private String take(int length) {
    String line = partialStyle.paint(partial.substring(0, length), colour);
    partial.delete(0, length);
    return line;
  }

  @Override
  public void endLine() {
    change(this::finishPartial);
  }

  private void finishPartial(List<String> finished) {
    if (!partial.isEmpty()) {
      finished.add(take(partial.length()));
    }
  }

  /** Sets the line just above the input. */
  void status(Style style, String text) {
    change(_ -> {
      statusStyle = style;
      status = Printable.line(text);
    });
  }

  private void change(Consumer<List<String>> edit) {
    lock.lock();
    try {
      List<String> finished = new ArrayList<>();
      edit.accept(finished);
      setPrompt("");
      if (!finished.isEmpty()) {
        printAbove(String.join("\n", finished) + "\n");
      } else if (isReading()) {
        redisplay();
      }
    } finally {
      lock.unlock();
    }
  }

  /** The prompt is always this screen's own, whatever {@code readLine} passes. */
  @Override
  public void setPrompt(@Nullable String ignored) {
    String above =
        (partial.isEmpty() ? "" : partialStyle.paint(partial.toString(), colour) + "\n")
            + (status.isEmpty() ? "" : statusStyle.paint(status, colour) + "\n");
    // Set directly, because the editor would expand an agent's percent signs as patterns.
    prompt = AttributedString.fromAnsi(above + Style.USER.paint("> ", colour));
  }
}
