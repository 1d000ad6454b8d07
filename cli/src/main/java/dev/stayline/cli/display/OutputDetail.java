package dev.stayline.cli.display;

/** How much of a tool's output is shown. */
public enum OutputDetail {
  /** Its start and its end. */
  HISTORY(8),
  /** A running command's lines as they come and, once they are many, the latest every second. */
  LIVE(100),
  /** Every line. */
  FULL(Long.MAX_VALUE);

  final long firstLines;

  OutputDetail(long firstLines) {
    this.firstLines = firstLines;
  }
}
