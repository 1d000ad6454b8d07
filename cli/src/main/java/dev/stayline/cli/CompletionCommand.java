package dev.stayline.cli;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.json.Json;
import java.util.stream.Stream;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "completion",
    description =
        "Print the completion script for bash and zsh. Use it as: source <(stayline completion)")
final class CompletionCommand extends ClientCommand {
  /** A title is an agent's text, so it is only ever read and quoted, and never expanded. */
  private static final String SESSIONS =
      """

      _complete_stayline_with_sessions() {
        _complete_stayline "$@"
        local word=${COMP_WORDS[COMP_CWORD]} name
        case "$COMP_CWORD ${COMP_WORDS[COMP_CWORD-1]}" in
          COMMANDS|*" -s"|*" --session") ;;
          *) return ;;
        esac
        [[ $word == -* ]] && return
        COMPREPLY=()
        while IFS= read -r name; do
          name=$(printf %q "$name")
          [[ $name == "$word"* ]] && COMPREPLY+=("$name")
        done < <(stayline completion --sessions 2>/dev/null)
      }
      complete -F _complete_stayline_with_sessions -o default stayline
      """;

  private static final int OFFERED = 50;

  @Option(names = "--sessions", hidden = true)
  boolean sessions;

  @Override
  public Integer call() {
    if (sessions) {
      sessions(null)
          .limit(OFFERED)
          .flatMap(
              each -> Stream.concat(Stream.of(each.sessionId()), Stream.ofNullable(each.title())))
          .forEach(name -> io.say(Printable.line(name)));
      return DONE;
    }
    CommandLine all = Stayline.parserOfAll();
    String takeSession =
        all.getSubcommands().values().stream()
            .filter(command ->
                command.getCommandSpec().positionalParameters().stream()
                    .limit(1)
                    .anyMatch(first -> first.paramLabel().equals("SESSION")))
            .map(command -> "\"2 " + command.getCommandName() + "\"")
            .collect(joining("|"));
    String script = AutoComplete.bash("stayline", all) + SESSIONS.replace("COMMANDS", takeSession);
    if (json) {
      io.json(Json.object().put("script", script));
    } else {
      io.out().print(script);
    }
    return DONE;
  }
}
