package dev.stayline.core.access;

import java.net.InetAddress;
import java.util.HexFormat;

/**
 * What counts as one source in a limit: an IPv4 address, or the /64 that one IPv6 host can roam.
 */
public record AddressGroup(String prefix) {
  public static AddressGroup of(InetAddress address) {
    byte[] bytes = address.getAddress();
    return new AddressGroup(HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, 8)));
  }
}
