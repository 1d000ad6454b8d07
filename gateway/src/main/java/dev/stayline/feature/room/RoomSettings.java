package dev.stayline.feature.room;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.Section;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [rooms]} table.
 *
 * @param relayUrl where a relay that runs alone is reached; null for the built-in one
 */
public record RoomSettings(@Nullable URI relayUrl, boolean quic) {
  static RoomSettings read(Section table) throws ConfigException {
    table.withOnly("relay_url", "quic");

    return new RoomSettings(
        table.parsed("relay_url", Network::parseUrl, Network.URL_FORM),
        table.value("quic") == null || table.flag("quic"));
  }
}
