package dev.stayline.ground.process;

import org.jspecify.annotations.Nullable;

/**
 * How a process ended.
 *
 * @param code null if it was killed together with its shim, as in a reboot
 * @param stderr the end of its standard error
 * @param damage what is wrong with its spool, if anything
 */
public record Exit(@Nullable Integer code, String stderr, @Nullable String damage) {
  public Exit(@Nullable Integer code, String stderr) {
    this(code, stderr, null);
  }
}
