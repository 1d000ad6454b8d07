package dev.stayline.core.policy;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.shell.ShellParser;
import dev.stayline.protocol.Rule;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One command of a compound one.
 *
 * @param folders each in which it might run, since a {@code cd} before it may have failed
 */
record CommandPart(String text, List<String> folders) {
  private static final int MAX_PARTS = 32;
  private static final int MAX_FOLDERS = 16;
  private static final Pattern SHELL = Pattern.compile("(/usr)?(/bin/)?(ba|z)?sh -l?c");

  /** Returns none for a simple command, and for one that cannot be split for certain. */
  static List<CommandPart> of(ToolUse use) {
    if (use.command() == null || !use.kind().equals(Rule.EXECUTE)) {
      return List.of();
    }
    List<String> words = ShellCommand.simpleWords(use.command());
    boolean wrapped =
        words.size() == 3 && SHELL.matcher(words.get(0) + " " + words.get(1)).matches();
    List<String> commands =
        wrapped
            ? ShellParser.commandsIn(words.get(2))
            : words.isEmpty() ? ShellParser.commandsIn(use.command()) : List.of();
    List<CommandPart> parts = new ArrayList<>();
    List<String> folders = List.of(requireNonNullElse(use.folder(), "."));
    for (String command : commands) {
      CommandPart part = new CommandPart(command, folders);
      parts.add(part);
      folders = Stream.concat(folders.stream(), part.leadsTo().stream()).distinct().toList();
      if (parts.size() > MAX_PARTS || folders.size() > MAX_FOLDERS) {
        return List.of();
      }
    }
    return parts;
  }

  /** Returns where it changes folder to. A place that cannot be told is the user's home. */
  List<String> leadsTo() {
    List<String> words = ShellCommand.simpleWords(text);
    if (isPlainCd()) {
      String target = words.get(1);
      return target.startsWith("/")
          ? List.of(target)
          : folders.stream().map(folder -> folder + "/" + target).toList();
    }
    return text.matches("(?s)((builtin|command) +)?(cd|pushd|popd)(\\s.*)?")
        ? List.of("~")
        : List.of();
  }

  boolean isPlainCd() {
    List<String> words = ShellCommand.simpleWords(text);
    return words.size() == 2
        && words.getFirst().equals("cd")
        && words.get(1).matches("(?s)[^-~].*");
  }

  ToolUse in(String folder, ToolUse whole) {
    return new ToolUse(
        whole.kind(),
        whole.paths(),
        text,
        folder,
        whole.otherKinds(),
        whole.hasArguments(),
        whole.extraAccess());
  }
}
