package dev.stayline.cli.common;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** A command about one session, which need not be named. */
public abstract class SessionCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SESSION",
      description =
          "A session's id, or its first characters. Default: the one whose worktree this is, or else the newest.")
  public @Nullable String session;
}
