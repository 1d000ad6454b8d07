package dev.stayline.ground.process;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.sandbox.Confined;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to start a process.
 *
 * @param env added to the gateway's own environment
 * @param hookFiles if it is to have a {@link HookFolder}, more files for that, by name
 * @param confined its walls, unless it is to have none
 */
public record Launch(
    List<String> command,
    Map<String, String> env,
    Path cwd,
    @Nullable Map<String, String> hookFiles,
    @Nullable Confined confined) {
  public Launch(List<String> command, Map<String, String> env, Path cwd) {
    this(command, env, cwd, null, null);
  }

  /** Returns it with one more variable, which names one more file in its hook's folder. */
  public Launch withFile(String variable, Path file, String text) {
    Map<String, String> variables = new HashMap<>(env);
    variables.put(variable, file.toString());
    Map<String, String> files = new HashMap<>(requireNonNullElse(hookFiles, Map.of()));
    files.put(file.getFileName().toString(), text);
    return new Launch(command, variables, cwd, files, confined);
  }

  /** Returns it with these variables, other than those that it sets itself. */
  public Launch withDefaults(Map<String, String> more) {
    Map<String, String> variables = new HashMap<>(more);
    variables.putAll(env);
    return new Launch(command, variables, cwd, hookFiles, confined);
  }

  public Launch inside(Confined walls) {
    return new Launch(command, env, cwd, hookFiles, walls);
  }
}
