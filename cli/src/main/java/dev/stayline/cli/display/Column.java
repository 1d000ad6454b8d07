package dev.stayline.cli.display;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The part of a screen on which one agent's work is shown. A subagent's is behind a bar, and has
 * its heading again whenever something else has come between. It is written a whole line at a time,
 * and never as the reply.
 */
final class Column implements Screen {
  private static final int LONGEST_HELD_LINE = 4096;
  private static final int DEEPEST = 8;

  private final Screen screen;

  /** How often any column of the screen has been written to. */
  private final AtomicLong writes;

  private final StringBuilder heldLine = new StringBuilder();
  private String title = "";
  private int depth;
  private long ownLastWrite = -1;

  Column(Screen screen) {
    this(screen, new AtomicLong());
  }

  private Column(Screen screen, AtomicLong writes) {
    this.screen = screen;
    this.writes = writes;
  }

  Column beside() {
    return new Column(screen, writes);
  }

  /** Makes it a subagent's. */
  void nest(String newTitle, int newDepth) {
    title = Printable.line(newTitle);
    depth = Math.min(newDepth, DEEPEST);
  }

  /** Returns a number that changes whenever anything is shown, in any column. */
  long writes() {
    return writes.get();
  }

  @Override
  public void stream(Style style, String text) {
    if (depth == 0) {
      writes.incrementAndGet();
      screen.stream(style, text);
      return;
    }
    heldLine.append(text);
    int end =
        heldLine.length() > LONGEST_HELD_LINE ? heldLine.length() : heldLine.lastIndexOf("\n") + 1;
    behindBar(Style.FAINT, heldLine.substring(0, end));
    heldLine.delete(0, end);
  }

  @Override
  public void endLine() {
    if (depth == 0) {
      screen.endLine();
    } else {
      behindBar(Style.FAINT, heldLine.toString());
      heldLine.setLength(0);
    }
  }

  @Override
  public void line(Style style, String text) {
    if (depth == 0) {
      writes.incrementAndGet();
      screen.line(style, text);
    } else {
      endLine();
      behindBar(style, text);
    }
  }

  /** Shows the heading, unless the last thing on the screen is under it already. */
  void heading() {
    if (ownLastWrite != writes.get()) {
      screen.line(Style.FAINT, "│ ".repeat(depth - 1) + "↳ " + title);
      ownLastWrite = writes.incrementAndGet();
    }
  }

  private void behindBar(Style style, String text) {
    text.lines()
        .forEach(line -> {
          heading();
          screen.line(style, "│ ".repeat(depth) + line);
          ownLastWrite = writes.incrementAndGet();
        });
  }
}
