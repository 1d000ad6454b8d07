package dev.stayline.cli.admin;

import dev.stayline.boot.Backups;
import dev.stayline.boot.StoreCheck;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.ground.config.ConfigException;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
    name = "backup",
    description =
        "Copy the store, keys and settings into a new folder, and verify the copy. The gateway may be running.")
public final class BackupCommand extends Subcommand {
  @Parameters(
      paramLabel = "FOLDER",
      description =
          "It will hold secrets, so it must be where no running agent can read, such as in the gateway's home.")
  Path folder = Path.of("");

  @Override
  public Integer call() throws IOException, ConfigException {
    Stayline.refuseGatewayOption(spec);
    Backups.Summary backup = Backups.take(io.home(), folder);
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
