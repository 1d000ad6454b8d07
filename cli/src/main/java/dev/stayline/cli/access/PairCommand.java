package dev.stayline.cli.access;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.LinkPrinter;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.AccessOperations.PairingCode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "pair", description = "Show a link and a QR code that pair one device.")
public final class PairCommand extends ClientCommand {
  @Option(
      names = "--role",
      description = "One of: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
  Role role = Role.DRIVER;

  @Option(names = "--qr", description = "Draw the QR code even if the output is not a terminal.")
  boolean qr;

  @Override
  public Integer call() {
    PairingCode pairing = once(AccessOperations.CREATE_PAIRING, new CreatePairing(role));
    if (json) {
      io.json(pairing);
    } else {
      LinkPrinter.show(
          io,
          pairing.url(),
          "This pairs one device as %s, until %s."
              .formatted(role, Times.local(pairing.expiresAt())),
          qr);
    }
    return DONE;
  }
}
