package dev.stayline.ground.process;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to start a process.
 *
 * @param env added to the gateway's own environment
 * @param hookFiles if it is to have a {@link HookFolder}, more files for that, by name
 */
public record Launch(
    List<String> command,
    Map<String, String> env,
    Path cwd,
    @Nullable Map<String, String> hookFiles) {
  public Launch(List<String> command, Map<String, String> env, Path cwd) {
    this(command, env, cwd, null);
  }
}
