package dev.stayline.cli;

import dev.stayline.cli.common.Io;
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
      Io.json(Json.object().put("script", script));
    } else {
      Io.OUT.print(script);
    }
    return DONE;
  }
}
