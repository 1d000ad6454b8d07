package dev.stayline.cli.admin;

import dev.stayline.boot.Recovery;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.access.DevicesCommand;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.store.StoredLoss;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
    name = "recover",
    description =
        "Accept that the store has lost commits, so that the gateway can start without them.")
public final class RecoverCommand extends Subcommand {
  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    Recovery.Outcome outcome = Recovery.accept(io.home());
    outcome
        .faults()
        .forEach(fault -> io.note("Warning: %s. A backup may be better".formatted(fault)));
    StoredLoss loss = outcome.loss();
    return report(
        outcome,
        loss == null
            ? "No commits are missing, so nothing was changed."
            : loss.describe() + "\n" + DevicesCommand.ALL_SUSPENDED + "\nNext: stayline serve");
  }
}
