package dev.stayline.cli;

import dev.stayline.cli.common.Subcommand;
import dev.stayline.protocol.json.Json;
import picocli.AutoComplete;
import picocli.CommandLine.Command;

@Command(
    name = "completion",
    description =
        "Print the completion script for bash and zsh. Use it as: source <(stayline completion)")
final class CompletionCommand extends Subcommand {
  @Override
  public Integer call() {
    String script = AutoComplete.bash("stayline", Stayline.parserOfAll());
    if (json) {
      io.json(Json.object().put("script", script));
    } else {
      io.out().print(script);
    }
    return DONE;
  }
}
