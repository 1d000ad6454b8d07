package dev.stayline.cli.access;

import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.client.Connection;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "disconnect",
    description = "Revoke this device at a paired gateway, and forget that gateway.")
public final class DisconnectCommand extends Subcommand {
  @Parameters(arity = "0..1", paramLabel = "NAME", description = "Default: the one in use.")
  @Nullable String name;

  @Override
  public Integer call() throws IOException {
    Stayline.refuseGatewayOption(spec);
    PairedGateways remotes = PairedGateways.read(io);
    String chosen = name != null ? name : remotes.current();
    if (chosen == null) {
      throw new WrongUse("No paired gateway is in use. Name one; `stayline connect` lists them");
    }
    PairedGateways.Paired gateway = remotes.named(chosen);
    try (Connection connection = Connection.open(gateway.endpoint(), _ -> {})) {
      StaylineClient.waitFor(connection.call(AccessOperations.LEAVE, None.NONE));
    } catch (StaylineException e) {
      // It is revoked already, or is a share link that others may hold too.
      if (!e.is(ErrorCode.UNAUTHENTICATED) && !e.is(ErrorCode.NOT_AVAILABLE)) {
        io.note(
            "Warning: the device could not be revoked, so do that there with `stayline devices revoke`. "
                + e.getMessage());
      }
    }
    remotes.without(gateway.name()).write(io);
    return report(Json.object().put("forgotten", gateway.name()), "Forgot " + gateway.name() + ".");
  }
}
