package dev.stayline.feature.room;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.Section;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [rooms]} table.
 *
 * @param relayUrl where a relay that runs alone is reached; null for the built-in one
 */
public record RoomSettings(@Nullable URI relayUrl, boolean quic) {
  static RoomSettings read(Section table) throws ConfigException {
    table.withOnly(List.of("relay_url", "quic"));
    String url = table.text("relay_url");
    return new RoomSettings(
        url == null
            ? null
            : Network.parseUrl(url)
                .orElseThrow(() -> table.error("relay_url", "must be " + Network.URL_FORM)),
        table.value("quic") == null || table.flag("quic"));
  }
}
