package dev.stayline.ground.store;

import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.operation.Spent;
import org.jspecify.annotations.Nullable;

/** What one turn used, or what an agent reported between turns. It outlasts its session. */
public record UsageRecord(
    long atMillis,
    String sessionId,
    String agent,
    String model,
    String repository,
    Spent spent,
    @Nullable Quota quota) {}
