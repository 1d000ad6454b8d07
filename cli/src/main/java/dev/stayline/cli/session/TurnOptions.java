package dev.stayline.cli.session;

import dev.stayline.cli.common.Subcommand;
import picocli.CommandLine.Option;

/** The options of a command that runs one turn to its end. */
final class TurnOptions {
  @Option(
      names = "--approve",
      description =
          "Allow, once each, whatever the agent asks permission for. Default: ask, or wait for `stayline approve`.")
  boolean approve;

  @Option(
      names = "--deny",
      description = "Refuse whatever the agent asks, unless a rule allows it.")
  boolean deny;

  ScriptedTurn.Policy policy() {
    if (approve && deny) {
      throw new Subcommand.WrongUse("Give --approve or --deny, not both");
    }
    return approve
        ? ScriptedTurn.Policy.APPROVE
        : deny ? ScriptedTurn.Policy.DENY : ScriptedTurn.Policy.ASK;
  }
}
