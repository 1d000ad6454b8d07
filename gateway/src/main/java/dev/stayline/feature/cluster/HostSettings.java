package dev.stayline.feature.cluster;

import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.Section;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * The {@code [host]} table: this gateway among those that share its store.
 *
 * @param listen where the other hosts connect; by default a free port of the gateway's own address
 * @param address {@code HOST:PORT} as they must dial it, where that differs
 */
public record HostSettings(
    @Nullable String name, @Nullable InetSocketAddress listen, @Nullable String address) {
  static HostSettings read(Section table) throws ConfigException {
    table.withOnly("name", "listen", "address");
    String name = table.text("name");
    if (name != null && !name.matches("[A-Za-z0-9][\\w.-]{0,63}")) {
      throw table.error("name", "must be up to 64 letters, digits or . _ -");
    }
    String address = table.text("address");
    if (address != null
        && (!address.matches("[^/]+:\\d+") || Network.parseUrl("https://" + address).isEmpty())) {
      throw table.error("address", "must be HOST:PORT, such as build-1.internal:7830");
    }
    return new HostSettings(
        name, table.parsed("listen", Network::parseAddress, Network.ADDRESS_FORM), address);
  }
}
