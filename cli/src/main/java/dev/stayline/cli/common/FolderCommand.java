package dev.stayline.cli.common;

import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.RealPath;
import dev.stayline.protocol.operation.SessionDetail;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command on the files of one session. */
public abstract class FolderCommand extends ClientCommand {
  public static final String WHICH_SESSION =
      "A session's id, or its first characters. Default: the one whose worktree this is, or else the newest in this repository.";

  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = WHICH_SESSION)
  @Nullable String session;

  public final String sessionId() {
    return sessionToRead(givenSession()).sessionId();
  }

  /** Returns a path as a user in the session's folder, or in a folder below it, means it. */
  public final String pathIn(SessionDetail where, String typed) {
    Path top = Path.of(where.cwd());
    Path here = RealPath.of(io.folder().toAbsolutePath()).orElse(top);
    return here.startsWith(top) && !here.equals(top) && !typed.startsWith("/")
        ? top.relativize(here.resolve(typed).normalize()).toString()
        : typed.replaceFirst("^\\./", "");
  }

  /** The option may also stand before a subcommand. */
  public final @Nullable String givenSession() {
    return session == null
            && requireNonNull(spec).parent().userObject() instanceof FolderCommand parent
        ? parent.session
        : session;
  }
}
