package dev.stayline.cli.common;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** A command about one session, which is the newest unless it is named. */
public abstract class SessionCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SESSION",
      description = "A session's id, or its first characters. Default: the newest.")
  public @Nullable String session;
}
