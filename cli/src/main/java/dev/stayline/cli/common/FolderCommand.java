package dev.stayline.cli.common;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command on the files of one session. */
public abstract class FolderCommand extends ClientCommand {
  public static final String WHICH_SESSION =
      "A session's id, or its first characters. Default: the newest in this repository.";

  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = WHICH_SESSION)
  @Nullable String session;

  public final String sessionId() {
    return sessionToRead(givenSession()).sessionId();
  }

  /** The option may also stand before a subcommand. */
  public final @Nullable String givenSession() {
    return session == null
            && requireNonNull(spec).parent().userObject() instanceof FolderCommand parent
        ? parent.session
        : session;
  }
}
