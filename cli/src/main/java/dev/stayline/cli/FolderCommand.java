package dev.stayline.cli;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command on the files of one session. */
abstract class FolderCommand extends ClientCommand {
  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = "An id, or the start of one. Default: the newest.")
  @Nullable String session;

  /** The option may also stand before a subcommand. */
  final String sessionId() {
    String given =
        session == null
                && requireNonNull(spec).parent().userObject() instanceof FolderCommand parent
            ? parent.session
            : session;
    return session(given).sessionId();
  }
}
