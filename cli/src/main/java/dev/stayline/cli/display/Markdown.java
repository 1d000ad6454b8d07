package dev.stayline.cli.display;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.operation.SessionDetail;
import java.io.PrintStream;
import java.util.List;
import java.util.function.UnaryOperator;
import tools.jackson.databind.JsonNode;

/**
 * A session as a document. What people and agents wrote is quoted or indented as code, so that it
 * cannot pass for the document's own headings, nor carry HTML or images into it.
 */
public final class Markdown implements Screen {
  private final PrintStream out;
  private final UnaryOperator<String> names;
  private final Transcript transcript;
  private final StringBuilder words = new StringBuilder();
  private Style wordsStyle = Style.REPLY;
  private boolean inNotes;

  public Markdown(PrintStream out, SessionDetail session, UnaryOperator<String> names) {
    this.out = out;
    this.names = names;
    this.transcript =
        new Transcript(this, Transcript.Detail.REPLY, names, OutputDetail.FULL)
            .without(session.rewound());
    out.printf(
        "# %s%n%nSession %s, with %s in %s.%n",
        inline(requireNonNullElse(session.title(), "Untitled")),
        inline(session.sessionId()),
        inline(session.agent()),
        inline(session.cwd()));
  }

  public void show(Event event) {
    if (event.payload() instanceof TurnStarted(List<JsonNode> content)) {
      endLine();
      inNotes = false;
      String by = event.by();
      out.printf(
          "%n## %s, %s%n",
          by == null ? "The agent" : inline(Transcript.author(by, names.apply(by))),
          inline(event.at()));
      stream(Style.USER, Content.plainText(content));
      endLine();
      out.printf("%n### Reply%n");
    }
    transcript.show(event);
  }

  /** Writes what is being held back, after the last event. */
  public void finish() {
    transcript.flush();
    endLine();
  }

  @Override
  public void stream(Style style, String text) {
    if (style != wordsStyle) {
      endLine();
    }
    wordsStyle = style;
    words.append(text);
  }

  @Override
  public void line(Style style, String text) {
    endLine();
    out.print(inNotes ? "" : "\n");
    inNotes = true;
    Printable.text(text).lines().forEach(line -> out.println("    " + line));
  }

  @Override
  public void endLine() {
    String text = Printable.text(words.toString()).strip();
    words.setLength(0);
    if (text.isEmpty()) {
      return;
    }
    inNotes = false;
    out.println();
    // Only a fence at the very start of a line is sure to be read as one.
    String fence = null;
    for (String line : text.lines().toList()) {
      if (fence != null) {
        fence = line.matches(" {0,3}" + fence + "`*\\s*") ? null : fence;
        out.println("> " + line.replace("\t", "    "));
      } else if (line.matches("`{3,}[\\w+-]*")) {
        fence = line.replaceAll("[^`]", "");
        out.println("> " + line);
      } else {
        out.println("> " + line.replaceAll("[\\\\<\\[]|~(?=~~)|`(?=``)", "\\\\$0"));
      }
    }
  }

  private static String inline(String text) {
    return Printable.line(text).replaceAll("[\\\\`*_<\\[#&]", "\\\\$0");
  }
}
