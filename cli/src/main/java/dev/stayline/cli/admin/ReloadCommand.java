package dev.stayline.cli.admin;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.UpkeepOperations;
import dev.stayline.protocol.operation.UpkeepOperations.Reloaded;
import picocli.CommandLine.Command;

@Command(name = "reload", description = "Have the gateway read its configuration again.")
public final class ReloadCommand extends ClientCommand {
  @Override
  public Endpoint usualEndpoint() {
    return new Endpoint.Local(io.home());
  }

  @Override
  public Integer call() {
    Reloaded outcome = once(UpkeepOperations.RELOAD, None.NONE);
    return report(
        outcome,
        (outcome.applied().isEmpty()
                ? "Nothing was applied."
                : "Applied: " + String.join(", ", outcome.applied()) + ".")
            + (outcome.needRestart().isEmpty()
                ? ""
                : "\nThese settings need a restart, during which agents keep running: "
                    + String.join(", ", outcome.needRestart())
                    + "."));
  }
}
