package dev.stayline.cli;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.DeviceList;
import dev.stayline.protocol.operation.AccessOperations.DeviceRef;
import dev.stayline.protocol.operation.AccessOperations.ListDevices;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "devices",
    description = "List paired devices, tokens and share links.",
    subcommands = DevicesCommand.Revoke.class)
final class DevicesCommand extends ClientCommand {
  @Option(names = "--all", description = "Also those that are revoked or have expired.")
  boolean all;

  @Override
  public Integer call() {
    DeviceList list = ask(AccessOperations.DEVICES, new ListDevices(all));
    if (json) {
      Io.json(list);
    } else if (list.devices().isEmpty()) {
      Io.note("No devices. `stayline pair` adds one.");
    } else {
      Io.table(
          List.of("DEVICE", "NAME", "KIND", "ROLE", "SEEN", ""),
          list.devices().stream().map(DevicesCommand::row));
    }
    return DONE;
  }

  private static List<String> row(DeviceInfo device) {
    String seen =
        device.connections() > 0
            ? "connected"
            : device.lastSeenAt() == null ? "never" : Times.ago(device.lastSeenAt());
    String end =
        device.revokedAt() != null
            ? "revoked"
            : !device.active()
                ? "expired"
                : device.expiresAt() == null ? "" : "until " + Times.local(device.expiresAt());
    return List.of(
        device.deviceId(),
        device.name(),
        device.kind(),
        device.role().toString(),
        seen,
        (device.sessionId() == null ? "" : "session " + device.sessionId() + ", ") + end);
  }

  @Command(name = "revoke", description = "End a device's token and connections at once.")
  static final class Revoke extends ClientCommand {
    @Parameters(paramLabel = "DEVICE", description = "Its id, the start of that, or its name.")
    String device = "";

    @Override
    public Integer call() {
      List<DeviceInfo> known = ask(AccessOperations.DEVICES, new ListDevices(true)).devices();
      // A whole id comes first, since a device chooses its own name and could take another's id as
      // that.
      List<DeviceInfo> matches =
          known.stream().filter(each -> each.deviceId().equals(device)).toList();
      if (matches.isEmpty()) {
        matches =
            known.stream()
                .filter(each ->
                    each.active()
                        && (each.name().equals(device)
                            || (device.length() > 2 && each.deviceId().startsWith(device))))
                .toList();
      }
      if (matches.size() > 1) {
        throw new WrongUse(
            "That could mean several devices; give one of these ids: "
                + matches.stream().map(DeviceInfo::deviceId).collect(joining(", ")));
      }
      DeviceRef chosen = new DeviceRef(matches.isEmpty() ? device : matches.getFirst().deviceId());
      ask(AccessOperations.REVOKE, chosen);
      return report(
          chosen,
          "Revoked "
              + chosen.deviceId()
              + matches.stream()
                  .map(each -> " (" + Printable.line(each.name()) + ")")
                  .collect(joining())
              + ".");
    }
  }
}
