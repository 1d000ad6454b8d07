package dev.stayline.cli.display;

import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/** Prints the agent's words to one stream and everything else to another, which may be the same. */
public final class StreamScreen implements Screen {
  private final PrintStream replies;
  private final PrintStream notes;
  private final boolean colour;
  private @Nullable Style open;

  public StreamScreen(PrintStream replies, PrintStream notes, boolean colour) {
    this.replies = replies;
    this.notes = notes;
    this.colour = colour;
  }

  @Override
  public synchronized void stream(Style style, String text) {
    String safe = Printable.text(text);
    if (safe.isEmpty()) {
      return;
    }
    if (open != style) {
      endLine();
    }
    print(style, style.paint(safe, colour));
    open = safe.endsWith("\n") ? null : style;
  }

  @Override
  public synchronized void endLine() {
    if (open != null) {
      print(open, "\n");
      open = null;
    }
  }

  private void print(Style style, String text) {
    PrintStream stream = style == Style.REPLY ? replies : notes;
    stream.print(text);
    stream.flush();
  }
}
