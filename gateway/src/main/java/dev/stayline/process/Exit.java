package dev.stayline.process;

import org.jspecify.annotations.Nullable;

/**
 * How a process ended.
 *
 * @param code null if it was killed together with its shim, as in a reboot
 * @param stderr the end of its standard error
 */
public record Exit(@Nullable Integer code, String stderr) {}
