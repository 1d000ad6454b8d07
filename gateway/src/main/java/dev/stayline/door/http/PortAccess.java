package dev.stayline.door.http;

import dev.stayline.core.access.Device;
import java.util.Optional;
import java.util.function.Function;

/**
 * Whom a port lets in.
 *
 * @param authenticate gives a token's device. It may throw if it cannot tell at present
 * @param requireReady throws why the gateway should be sent no clients
 * @param amongHosts whether this is the port for other hosts, from which nothing is passed on again
 */
public record PortAccess(
    Function<String, Optional<Device>> authenticate, Runnable requireReady, boolean amongHosts) {}
