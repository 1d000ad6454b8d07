package dev.stayline.cli.admin;

import dev.stayline.boot.StoreCopy;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.ground.config.ConfigException;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(
    name = "store",
    description = "Move the store to PostgreSQL.",
    subcommands = StoreCommand.Copy.class)
public final class StoreCommand {
  private StoreCommand() {}

  @Command(
      name = "copy",
      description =
          "Copy this home's SQLite store into the empty database that url under [store] names, and verify every chain there. Stop the gateway first; agents keep running.")
  static final class Copy extends Subcommand {
    @Override
    public Integer call() throws IOException, ConfigException {
      Stayline.refuseGatewayOption(spec);
      StoreCopy.Copied copied = StoreCopy.of(io.home());
      return report(
          copied,
          "Copied %s to %s, and verified them there.\nThis home is now the host %s. Its old store is kept as %s\nNext: stayline serve"
              .formatted(
                  BackupCommand.describe(copied.verified()),
                  copied.database(),
                  copied.host(),
                  copied.kept()));
    }
  }
}
