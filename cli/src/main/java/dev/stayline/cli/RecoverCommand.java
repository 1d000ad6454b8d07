package dev.stayline.cli;

import dev.stayline.config.ConfigException;
import dev.stayline.gateway.Recovery;
import dev.stayline.store.StoredLoss;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(name = "recover", description = "Let a store that has lost commits go on without them.")
final class RecoverCommand extends Subcommand {
  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    Recovery.Outcome outcome = Recovery.accept(Io.home());
    outcome
        .faults()
        .forEach(fault -> Io.note("Warning: %s. A backup may be better".formatted(fault)));
    StoredLoss loss = outcome.loss();
    return report(
        outcome,
        loss == null
            ? "No commits are missing, so nothing was changed."
            : loss.describe() + "\n" + DevicesCommand.ALL_SUSPENDED + "\nNext: stayline serve");
  }
}
