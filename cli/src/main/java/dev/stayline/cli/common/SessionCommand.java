package dev.stayline.cli.common;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** A command about one session, which need not be named. */
public abstract class SessionCommand extends ClientCommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "SESSION",
      description =
          "A session's title, its id or the start of that. Default: the newest that works here, or else the newest.")
  public @Nullable String session;
}
