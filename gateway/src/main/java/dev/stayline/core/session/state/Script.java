package dev.stayline.core.session.state;

import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;

/**
 * A command of the repository, with how much it has printed and the end of that. A stored format.
 */
public record Script(String command, long printed, String tail) {
  private static final int TAIL_CHARS = 3000;

  /** Past this, only the end of the output is kept. */
  private static final long MAX_PRINTED_CHARS = 1 << 20;

  public static Script of(String command) {
    return new Script(command, 0, "");
  }

  public List<String> commandLine() {
    return List.of("/bin/sh", "-c", "exec /bin/sh -ec \"$0\" 2>&1 </dev/null", command);
  }

  /** Records a line of its output. */
  public Script after(String line, Ledger ledger) {
    String text = Output.abridged(line, 10 * TAIL_CHARS) + "\n";
    String all = tail + text;
    if (printed + text.length() <= MAX_PRINTED_CHARS) {
      ledger.add(new EventData.ScriptOutput(text));
    }
    return new Script(command, printed + text.length(), Excerpt.end(all, TAIL_CHARS));
  }

  /** Records what was held back and a last remark, and returns the end of all its output. */
  public String finish(String remark, Ledger ledger) {
    String rest = (printed > MAX_PRINTED_CHARS ? Output.GAP + "\n" + tail : "") + remark;
    if (!rest.isEmpty()) {
      ledger.add(new EventData.ScriptOutput(rest));
    }
    return tail + remark;
  }
}
