package dev.stayline.core.agent.known;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.process.Launch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A process's command and environment while a {@link KnownAgent} adds to them. */
public final class LaunchPlan extends Variables {
  final Hook hook;
  final List<String> arguments = new ArrayList<>();

  /** By their paths in the hook's folder. */
  final Map<String, String> files;

  private final Launch plain;

  public LaunchPlan(Launch plain, Hook hook) {
    super(plain.env());
    this.plain = plain;
    this.hook = hook;
    files = new HashMap<>(requireNonNullElse(plain.hookFiles(), Map.of()));
  }

  /** Arguments are not given to a program that only wraps the agent. */
  public Launch launch(boolean wrapped) {
    return new Launch(
        wrapped
            ? plain.command()
            : Stream.concat(plain.command().stream(), arguments.stream()).toList(),
        env,
        plain.cwd(),
        files,
        plain.confined());
  }
}
