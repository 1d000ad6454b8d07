package dev.stayline.cli;

import dev.stayline.config.ConfigException;
import dev.stayline.gateway.Backups;
import dev.stayline.proof.StoreCheck;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description =
        "Copy the store, keys and settings into a new folder, and verify the copy. The gateway may be running.")
final class BackupCommand extends Subcommand {
  @Parameters(paramLabel = "FOLDER", description = "It will hold secrets, and is made private.")
  Path folder = Path.of("");

  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    Backups.Summary backup = Backups.take(Io.home(), folder);
    Backups.requireSound(
        backup.verified(), "The backup is in " + backup.folder() + " all the same");
    return report(
        backup,
        "Backed up and verified %s in %s".formatted(describe(backup.verified()), backup.folder()));
  }

  static String describe(StoreCheck.Findings found) {
    return "%s, %s and %s"
        .formatted(
            Io.count(found.sessions(), "session"),
            Io.count(found.events(), "event"),
            Io.count(found.rooms(), "room"));
  }
}
