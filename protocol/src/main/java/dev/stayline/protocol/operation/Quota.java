package dev.stayline.protocol.operation;

import org.jspecify.annotations.Nullable;

/**
 * What an agent has said of its allowance.
 *
 * @param window the agent's name for the period, such as {@code five_hour}
 * @param used from 0 to 1
 */
public record Quota(
    String agent, @Nullable String window, @Nullable Double used, @Nullable String resetsAt) {}
