package dev.stayline.cli.admin;

import dev.stayline.boot.Backups;
import dev.stayline.boot.Features;
import dev.stayline.boot.Restore;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.access.DevicesCommand;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.display.Times;
import dev.stayline.ground.config.ConfigException;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "restore", description = "Verify a backup, and fill an empty home with it.")
public final class RestoreCommand extends Subcommand {
  @Parameters(paramLabel = "FOLDER", description = "What `stayline backup` made.")
  Path folder = Path.of("");

  @Option(names = "--force", description = "Also restore sessions and rooms that do not verify.")
  boolean force;

  @Override
  public Integer call() throws IOException {
    Stayline.refuseGatewayOption(spec);
    Backups.Summary restored = Restore.from(folder, io.home(), force);
    restored.verified().faults().forEach(fault -> io.note("Warning: " + fault));
    return report(
        restored,
        """
        Restored %s, as of %s, into %s
        %s
        Next: %s\
        """
            .formatted(
                BackupCommand.describe(restored.verified()),
                Times.local(restored.takenAt()),
                restored.folder(),
                DevicesCommand.ALL_SUSPENDED,
                namesDatabase()
                    ? "point url under [store] at an empty database and run `stayline store copy`, or take it out to stay on SQLite"
                    : "stayline serve"));
  }

  private boolean namesDatabase() {
    try {
      return Features.readConfig(io.home().configFile()).store() != null;
    } catch (ConfigException toldAtTheStart) {
      return false;
    }
  }
}
