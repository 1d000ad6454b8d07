package dev.stayline.cli.access;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.LinkPrinter;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.AccessOperations.PairingCode;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "pair", description = "Show a link and a QR code that pair one device.")
public final class PairCommand extends ClientCommand {
  @Option(
      names = "--role",
      description = "One of: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
  Role role = Role.DRIVER;

  @CommandLine.Mixin LinkPrinter.Options showing = new LinkPrinter.Options();

  @Override
  public Integer call() throws InterruptedException {
    LinkPrinter.requireReach(this, showing);
    if (json) {
      io.json(once(AccessOperations.CREATE_PAIRING, new CreatePairing(role)));
    } else {
      pairOne(this, role, showing);
    }
    return DONE;
  }

  /** Shows a code and, to a person, the device that arrives with it. */
  public static void pairOne(ClientCommand command, Role role, LinkPrinter.Options showing)
      throws InterruptedException {
    Io io = command.io;
    PairingCode pairing = command.once(AccessOperations.CREATE_PAIRING, new CreatePairing(role));
    LinkPrinter.show(
        io,
        pairing.url(),
        "This pairs one device as %s, until %s.".formatted(role, Times.local(pairing.expiresAt())),
        showing);
    if (!io.interactive()) {
      return;
    }
    io.note("\nWaiting for the device. Ctrl-C stops waiting, and the link still works.");
    AccessOperations.PairingProgress progress;
    do {
      Thread.sleep(500);
      progress =
          command.ask(
              AccessOperations.PAIRING, new AccessOperations.PairingRef(pairing.pairingId()));
    } while (progress.waits());
    io.note(
        progress.deviceName() == null
            ? "The code has expired. `stayline pair` makes a new one."
            : progress.deviceName() + " is paired.");
  }
}
