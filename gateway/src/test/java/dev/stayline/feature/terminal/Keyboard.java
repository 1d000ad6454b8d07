package dev.stayline.feature.terminal;

import dev.stayline.boot.Rig;
import dev.stayline.feature.terminal.TerminalOperations.FollowTerminal;
import dev.stayline.feature.terminal.TerminalOperations.TerminalOutput;
import dev.stayline.feature.terminal.TerminalOperations.TerminalRef;
import dev.stayline.feature.terminal.TerminalOperations.TerminalText;
import dev.stayline.feature.terminal.TerminalOperations.WriteTerminal;
import org.hamcrest.Matchers;

/** Uses a terminal as a person would. */
public record Keyboard(Rig rig, String id) {
  public static Keyboard open(Rig.Talk talk, String params) {
    return new Keyboard(
        talk.rig(), talk.call("terminal.open", params).path("terminalId").stringValue());
  }

  public Keyboard type(String text) {
    rig.call(TerminalOperations.WRITE, new WriteTerminal(id, text, false));
    return this;
  }

  public TerminalText read() {
    return rig.call(TerminalOperations.READ, new TerminalRef(id));
  }

  public String see(String text) {
    return Rig.eventually().until(() -> read().text(), Matchers.containsString(text));
  }

  TerminalOutput follow(String cursor) {
    return rig.call(TerminalOperations.FOLLOW, new FollowTerminal(id, cursor, null));
  }
}
