package dev.stayline.cli.admin;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStatus;
import dev.stayline.protocol.operation.None;
import java.util.List;
import picocli.CommandLine.Command;

@Command(
    name = "status",
    description = "Say where the gateway runs, and how other devices reach it.")
public final class StatusCommand extends ClientCommand {
  @Override
  public Integer call() {
    GatewayStatus status = ask(GatewayOperations.STATUS, None.NONE);
    StringBuilder text =
        new StringBuilder(
            "Stayline %s is listening on %s, since %s, with %s running"
                .formatted(
                    status.version(),
                    status.url(),
                    Times.local(status.startedAt()),
                    StopCommand.agents(status.runningAgents())));
    for (Check check : requireNonNullElse(status.reach(), List.<Check>of())) {
      text.append('\n')
          .append(check.message())
          .append(check.remedy() == null ? "" : "\n  " + check.remedy());
    }
    return report(status, text.toString());
  }
}
