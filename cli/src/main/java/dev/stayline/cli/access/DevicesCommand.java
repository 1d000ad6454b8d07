package dev.stayline.cli.access;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.DeviceList;
import dev.stayline.protocol.operation.AccessOperations.DeviceRule;
import dev.stayline.protocol.operation.AccessOperations.ListDevices;
import dev.stayline.protocol.operation.AccessOperations.ReinstateDevice;
import dev.stayline.protocol.operation.AccessOperations.Revocation;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
    name = "devices",
    description = "List paired devices, tokens and share links.",
    subcommands = {DevicesCommand.Revoke.class, DevicesCommand.Reinstate.class})
public final class DevicesCommand extends ClientCommand {
  public static final String ALL_SUSPENDED =
      "Every device is suspended, because the lost data may have held its revocation. Check `stayline devices`, and use `stayline devices reinstate`.";

  @Option(names = "--all", description = "Also those that are revoked or have expired.")
  boolean all;

  @Override
  public Integer call() {
    DeviceList list = ask(AccessOperations.DEVICES, new ListDevices(all));
    if (json) {
      io.json(list);
    } else if (list.devices().isEmpty()) {
      io.note("No devices. `stayline pair` adds one.");
    } else {
      io.table(
          List.of("DEVICE", "NAME", "KIND", "ROLE", "SEEN", ""),
          list.devices().stream().map(DevicesCommand::row));
      if (list.devices().stream().anyMatch(DeviceInfo::suspended)) {
        io.note(
            "A device is suspended after a restore or a loss of data, because that data may have held its revocation. `stayline devices reinstate` lets it in again.");
      }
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
                : device.suspended()
                    ? "suspended"
                    : device.expiresAt() == null ? "" : "until " + Times.local(device.expiresAt());
    return List.of(
        device.deviceId(),
        device.name(),
        device.kind(),
        device.role().toString(),
        seen,
        (device.sessionId() == null ? "" : "session " + device.sessionId() + ", ") + end);
  }

  /** Finds a device by its id, the start of that, or its name. */
  private static DeviceInfo find(String given, List<DeviceInfo> known) {
    // A whole id comes first, since a device chooses its own name and could take another's id as
    // that.
    List<DeviceInfo> matches =
        known.stream().filter(each -> each.deviceId().equals(given)).toList();
    if (matches.isEmpty()) {
      matches =
          known.stream()
              .filter(each ->
                  each.active()
                      && (each.name().equals(given)
                          || (given.length() > 2 && each.deviceId().startsWith(given))))
              .toList();
    }
    if (matches.size() > 1) {
      throw new WrongUse(
          "That could mean several devices; give one of these ids: "
              + matches.stream().map(DeviceInfo::deviceId).collect(joining(", ")));
    }
    return matches.stream()
        .findFirst()
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "There is no device '%s' with a token; `stayline devices` lists them",
                Excerpt.of(given, 64)));
  }

  private static String label(DeviceInfo device) {
    return "%s (%s)".formatted(device.deviceId(), Printable.line(device.name()));
  }

  @Command(
      name = "revoke",
      description =
          "Revoke a device at once. This also removes the devices and links that it made, its waiting prompts and its allow rules.")
  static final class Revoke extends ClientCommand {
    @Parameters(
        paramLabel = "DEVICE",
        description = "The device's name, its id, or the first characters of its id.")
    String device = "";

    @Option(
        names = {"--yes", "-y"},
        description = "Do not ask before removing what the device has made.")
    boolean yes;

    @Option(names = "--dry-run", description = "Only list what would be removed.")
    boolean dryRun;

    @Override
    public Integer call() {
      DeviceInfo chosen =
          find(device, ask(AccessOperations.DEVICES, new ListDevices(true)).devices());
      if (dryRun || !yes) {
        Revocation planned =
            ask(AccessOperations.REVOKE, new RevokeDevice(chosen.deviceId(), true));
        String plan =
            "Revoking %s would %s"
                    .formatted(
                        label(chosen),
                        going(planned).isEmpty() ? "take nothing with it." : "also remove:")
                + lines(planned);
        if (dryRun) {
          return report(asJson(chosen, planned), plan);
        }
        if (!going(planned).isEmpty()) {
          requireConsent(plan);
        }
      }
      Revocation done = ask(AccessOperations.REVOKE, new RevokeDevice(chosen.deviceId(), false));
      return report(
          asJson(chosen, done),
          "Revoked "
              + label(chosen)
              + (going(done).isEmpty() ? "." : ", and removed:")
              + lines(done));
    }

    private void requireConsent(String plan) {
      io.note(plan);
      if (!io.interactive()) {
        throw new WrongUse("Nothing was revoked. Add --yes to revoke the device and all of these");
      }
      if (!io.confirm("Revoke all this?")) {
        throw ErrorCode.CANCELLED.because("Nothing was revoked");
      }
    }

    private static JsonNode asJson(DeviceInfo device, Revocation revocation) {
      return Json.tree(revocation).asObject().put("deviceId", device.deviceId());
    }

    private static List<String> going(Revocation all) {
      return Stream.of(
              all.devices().stream()
                  .map(each ->
                      (each.sessionId() == null ? "the device " : "the share link ") + label(each)),
              Stream.of(all.pairingCodes())
                  .filter(count -> count > 0)
                  .map(count -> Io.count(count, "unused pairing code")),
              all.prompts().stream()
                  .map(prompt ->
                      "a waiting prompt in the session %s: %s"
                          .formatted(prompt.sessionId(), prompt.text())),
              all.rules().stream().map(Revoke::describe))
          .flatMap(Function.identity())
          .toList();
    }

    private static String lines(Revocation all) {
      return indented(going(all).stream())
          + (all.keptRules().isEmpty()
              ? ""
              : "\nThese rules are kept, because removing them would let an agent do more:"
                  + indented(all.keptRules().stream().map(Revoke::describe)));
    }

    private static String indented(Stream<String> lines) {
      return lines.map(line -> "\n  " + Printable.line(line)).collect(joining());
    }

    private static String describe(DeviceRule rule) {
      return "a rule for %s: %s"
          .formatted(
              rule.sessionId() == null ? "all sessions" : "the session " + rule.sessionId(),
              rule.rule());
    }
  }

  @Command(
      name = "reinstate",
      description =
          "Give access back to devices that were suspended after a restore or a loss of data.")
  static final class Reinstate extends ClientCommand {
    @Parameters(
        paramLabel = "DEVICE",
        description = "The device's name, its id, or the first characters of its id.")
    List<String> devices = new ArrayList<>();

    @Option(
        names = "--all",
        description = "Every suspended device. First revoke those that should stay out.")
    boolean all;

    @Override
    public Integer call() {
      if (all != devices.isEmpty()) {
        throw new WrongUse("Name the devices, or else give --all");
      }
      List<DeviceInfo> known = ask(AccessOperations.DEVICES, new ListDevices(true)).devices();
      List<DeviceInfo> chosen =
          all
              ? known.stream().filter(DeviceInfo::suspended).toList()
              : devices.stream().map(given -> find(given, known)).toList();
      List<DeviceInfo> done =
          chosen.stream()
              .flatMap(device ->
                  ask(AccessOperations.REINSTATE, new ReinstateDevice(device.deviceId()))
                      .devices()
                      .stream())
              .toList();
      return report(
          new DeviceList(done),
          done.isEmpty()
              ? "No device is suspended."
              : done.stream()
                  .map(device -> "Reinstated " + label(device) + ".")
                  .collect(joining("\n")));
    }
  }
}
