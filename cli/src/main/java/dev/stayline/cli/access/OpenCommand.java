package dev.stayline.cli.access;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.client.Endpoint;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreatePairing;
import dev.stayline.protocol.operation.AccessOperations.PairingCode;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "open",
    description = "Make a link that signs a browser in as an owner, and open it.")
public final class OpenCommand extends ClientCommand {
  @Option(names = "--print", description = "Only print the link.")
  boolean print;

  @Override
  public Integer call() {
    boolean mac = System.getProperty("os.name").startsWith("Mac");
    boolean hasScreen = io.hasScreen();
    PairingCode pairing =
        once(
            AccessOperations.CREATE_PAIRING,
            new CreatePairing(Role.OWNER, hasScreen && endpoint() instanceof Endpoint.Local));
    report(pairing, pairing.url());
    if (!print && !json && io.interactive() && hasScreen) {
      try {
        new ProcessBuilder(mac ? "open" : "xdg-open", AccessLink.parse(pairing.url()).text())
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
      } catch (IOException e) {
        io.note("No browser could be started, so open the link yourself.");
      }
    }
    if (!json) {
      io.note("It works once, until " + Times.local(pairing.expiresAt()) + ".");
    }
    return DONE;
  }
}
