package dev.stayline.feature.terminal;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.terminal.TerminalRecord;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.Guests;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on terminals. Nothing that is typed or shown in one is journalled or logged. */
@OperationGroup.Listed(as = "terminals")
public final class TerminalOperations implements OperationGroup {
  public static final Operation<OpenTerminal, TerminalInfo> OPEN =
      new Operation<>(
              "terminal.open",
              Role.DRIVER,
              OpenTerminal.class,
              TerminalInfo.class,
              "Opens a terminal in a session's folder and sandbox, with the user's shell or else a `command` for `sh`. An owner may ask for one that is `unconfined`.")
          .withoutControl();

  public static final Operation<SessionRef, TerminalList> LIST =
      new Operation<>(
          "terminal.list",
          Role.OBSERVER,
          SessionRef.class,
          TerminalList.class,
          "Lists those of a session's terminals that the caller may see, and the commands that its repository names.");

  public static final Operation<WriteTerminal, None> WRITE =
      new Operation<>(
              "terminal.write",
              Role.DRIVER,
              WriteTerminal.class,
              None.class,
              "Types `text`, or with `paste` pastes it. Do not repeat a call whose reply was lost.")
          .withoutControl();

  public static final Operation<TerminalRef, TerminalText> READ =
      new Operation<>(
          "terminal.read",
          Role.OBSERVER,
          TerminalRef.class,
          TerminalText.class,
          "Returns a terminal's scrollback and screen, as plain text.");

  public static final Operation<FollowTerminal, TerminalOutput> FOLLOW =
      new Operation<>(
              "terminal.follow",
              Role.OBSERVER,
              FollowTerminal.class,
              TerminalOutput.class,
              "Returns what a terminal emulator is to show after `cursor`, and waits up to 25 seconds for something. Without one, or too far behind, it gets the whole picture.")
          .waitingForEver();

  public static final Operation<ResizeTerminal, None> RESIZE =
      new Operation<>(
              "terminal.resize",
              Role.DRIVER,
              ResizeTerminal.class,
              None.class,
              "Sets a terminal's size, for all its viewers.")
          .withoutControl();

  public static final Operation<ShareTerminal, None> SHARE =
      new Operation<>(
              "terminal.share",
              Role.DRIVER,
              ShareTerminal.class,
              None.class,
              "Lets all who can see the session watch a terminal, with its scrollback, or ends that.")
          .openTo(Guests.NONE)
          .withoutControl();

  public static final Operation<TerminalRef, None> CLOSE =
      new Operation<>(
              "terminal.close",
              Role.DRIVER,
              TerminalRef.class,
              None.class,
              "Ends a terminal, with all that it has started, and forgets it.")
          .withoutControl();

  public static final int MAX_TEXT_CHARS = 256 * 1024;
  public static final int MAX_COLUMNS = 500;
  public static final int MAX_ROWS = 200;

  private TerminalOperations() {}

  /** A terminal's id names its session. */
  interface AboutTerminal extends AboutSession {
    String terminalId();

    @Override
    default String sessionId() {
      return TerminalRecord.sessionOf(terminalId());
    }
  }

  public record OpenTerminal(
      String sessionId,
      @Nullable String command,
      @Nullable Boolean unconfined,
      @Nullable Integer columns,
      @Nullable Integer rows)
      implements AboutSession {
    public OpenTerminal {
      if (command != null
          && (command.isBlank() || command.length() > 8192 || command.contains("\0"))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'command' must be 1 to 8,192 characters, with no zero byte");
      }
      checkSize(requireNonNullElse(columns, MAX_COLUMNS), requireNonNullElse(rows, MAX_ROWS));
    }
  }

  public record TerminalRef(String terminalId) implements AboutTerminal {}

  public record WriteTerminal(String terminalId, String text, @Nullable Boolean paste)
      implements AboutTerminal {
    public WriteTerminal {
      if (text.length() > MAX_TEXT_CHARS) {
        throw ErrorCode.TOO_LARGE.because(
            "A terminal takes up to %,d characters at once", MAX_TEXT_CHARS);
      }
    }

    @Override
    public String toString() {
      return terminalId;
    }
  }

  /** With {@code screenOnly}, a picture has no scrollback. */
  public record FollowTerminal(
      String terminalId, @Nullable String cursor, @Nullable Boolean screenOnly)
      implements AboutTerminal {}

  public record ResizeTerminal(String terminalId, Integer columns, Integer rows)
      implements AboutTerminal {
    public ResizeTerminal {
      checkSize(columns, rows);
    }
  }

  public record ShareTerminal(String terminalId, Boolean shared) implements AboutTerminal {}

  /**
   * A terminal.
   *
   * @param command absent for the user's shell
   * @param exitCode absent for one that has ended with its tmux server, as at a reboot
   * @param mayType whether the caller may
   */
  public record TerminalInfo(
      String terminalId,
      @Nullable String command,
      SandboxKind sandbox,
      boolean shared,
      boolean ended,
      @Nullable Integer exitCode,
      boolean mayType,
      String openedBy,
      String openedAt) {}

  /** {@code problem} says why the repository's commands cannot be read. */
  public record TerminalList(
      List<TerminalInfo> terminals, List<NamedCommand> commands, @Nullable String problem) {}

  public record NamedCommand(String name, String command) {}

  public record TerminalText(String text, boolean ended, @Nullable Integer exitCode) {}

  /**
   * Text and the sequences that draw, and none that asks the viewer's terminal anything.
   *
   * @param columns set, as is {@code rows}, if this is a whole picture for an empty terminal
   * @param ended whether nothing will follow
   */
  public record TerminalOutput(
      String cursor,
      String text,
      @Nullable Integer columns,
      @Nullable Integer rows,
      boolean ended,
      @Nullable Integer exitCode) {}

  private static void checkSize(int columns, int rows) {
    if (columns < 2 || columns > MAX_COLUMNS || rows < 2 || rows > MAX_ROWS) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A terminal has 2 to %d columns, and 2 to %d rows", MAX_COLUMNS, MAX_ROWS);
    }
  }
}
