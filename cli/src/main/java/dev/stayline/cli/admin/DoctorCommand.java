package dev.stayline.cli.admin;

import static java.util.stream.Collectors.joining;

import dev.stayline.boot.Features;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.client.Endpoint;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Diagnosis;
import dev.stayline.protocol.operation.GatewayOperations.GatewayStatus;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.None;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

@Command(name = "doctor", description = "Say what is wrong, and what to do about it.")
public final class DoctorCommand extends ClientCommand {
  @Override
  public Integer call() {
    List<Check> checks = new ArrayList<>();
    if (endpoint() instanceof Endpoint.Local(Home home)) {
      checks.add(configuration(home));
    }
    try {
      GatewayStatus status = ask(GatewayOperations.STATUS, None.NONE);
      String running =
          "Version %s at %s, pid %d".formatted(status.version(), status.url(), status.pid());
      checks.add(
          status.version().equals(Release.VERSION)
              ? new Check("gateway", Health.OK, running, null)
              : new Check(
                  "gateway",
                  Health.WARNING,
                  running + ", but this command is " + Release.VERSION,
                  "Stop the gateway and start it again; agents keep running meanwhile"));
      checks.addAll(ask(GatewayOperations.DOCTOR, None.NONE).checks());
    } catch (StaylineException e) {
      boolean lowRole = e.is(ErrorCode.FORBIDDEN) || e.is(ErrorCode.NOT_AVAILABLE);
      checks.add(
          lowRole
              ? new Check(
                  "access", Health.OK, "The gateway answers; its other checks are for owners", null)
              : new Check("gateway", Health.FAILED, e.getMessage(), null));
    }
    Diagnosis diagnosis =
        new Diagnosis(checks.stream().noneMatch(check -> check.health() == Health.FAILED), checks);
    return report(this, diagnosis);
  }

  /** Prints a diagnosis, and returns the exit status for it. */
  public static int report(Subcommand command, Diagnosis diagnosis) {
    command.report(
        diagnosis, diagnosis.checks().stream().map(DoctorCommand::describe).collect(joining("\n")));
    return diagnosis.healthy() ? DONE : FAILED;
  }

  /** Read here, because a gateway with a bad file would not be running to say so. */
  private static Check configuration(Home home) {
    try {
      Features.readConfig(home.configFile());
      return new Check(
          "configuration",
          Health.OK,
          Files.exists(home.configFile())
              ? home.configFile() + " is valid"
              : "None, so the defaults apply",
          null);
    } catch (ConfigException e) {
      return new Check(
          "configuration",
          Health.FAILED,
          String.valueOf(e.getMessage()),
          "Correct it before the gateway next starts");
    }
  }

  private static String describe(Check check) {
    return "%-8s %s: %s%s"
        .formatted(
            check.health().name().toLowerCase(Locale.ROOT),
            check.name(),
            check.message(),
            check.remedy() == null ? "" : "\n         → " + check.remedy());
  }
}
