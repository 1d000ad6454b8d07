package dev.stayline.ground.config;

import dev.stayline.protocol.ErrorCode;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** This machine's address on its network. */
public final class OwnAddress {
  private OwnAddress() {}

  /**
   * Guesses the one that other devices can reach: the first IPv4 address that is not a container's
   * or a VPN's, if there is one.
   */
  public static Optional<String> find() {
    try {
      List<NetworkInterface> up = new ArrayList<>();
      for (NetworkInterface each : NetworkInterface.networkInterfaces().toList()) {
        if (each.isUp()) {
          up.add(each);
        }
      }
      return up.stream()
          .sorted(
              Comparator.comparing((NetworkInterface each) ->
                      each.getName()
                          .matches("(docker|br-|veth|virbr|vmnet|bridge|u?tun|wg|tailscale).*"))
                  .thenComparingInt(NetworkInterface::getIndex))
          .flatMap(NetworkInterface::inetAddresses)
          .filter(ip ->
              ip instanceof Inet4Address && !ip.isLoopbackAddress() && !ip.isLinkLocalAddress())
          .map(InetAddress::getHostAddress)
          .findFirst();
    } catch (SocketException e) {
      throw ErrorCode.INTERNAL.because(
          "This machine's addresses cannot be listed (%s). Set public_url under [network]",
          e.getMessage());
    }
  }

  public static String inUrl(String host) {
    return host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
  }
}
