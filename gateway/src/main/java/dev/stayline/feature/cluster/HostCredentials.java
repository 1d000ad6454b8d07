package dev.stayline.feature.cluster;

import dev.stayline.client.Endpoint;
import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Peer;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Signer;
import dev.stayline.protocol.proof.VerifyingKey;
import java.net.InetAddress;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * What one host shows another in place of a token: a signed statement of the device that it calls
 * for. It is good only at the host that it names and while its maker has a lease, and travels only
 * under that host's pinned certificate. Thread-safe, and nothing here blocks.
 */
public record HostCredentials(Hosts hosts, Signer signer) {
  private static final String DOMAIN = "stayline/host-pass/1";
  private static final Pattern FORM = Pattern.compile("sth_([\\w-]+)\\.([0-9a-f]{128})");

  /** Long enough for hosts' clocks to differ. A connection that it has opened outlasts it. */
  private static final Duration GOOD_FOR = Duration.ofMinutes(10);

  private record Claims(
      String from,
      String to,
      long madeAtMillis,
      String deviceId,
      String name,
      Role role,
      @Nullable String sessionId,
      @Nullable String address,
      @Nullable String connectionId,
      @Nullable String door) {}

  /** Says how to reach a host for a device, and for its connection if it has one. */
  Endpoint.Remote endpoint(StoredHost host, Device device, @Nullable Peer peer) {
    InetAddress address = device.address();
    byte[] claims =
        Json.bytes(
            new Claims(
                hosts.self().id(),
                host.id(),
                System.currentTimeMillis(),
                device.id(),
                device.name(),
                device.role(),
                device.sessionId(),
                address == null ? null : address.getHostAddress().replaceFirst("%.*", ""),
                peer == null ? null : peer.id(),
                peer == null ? null : peer.door()));
    return new Endpoint.Remote(
        URI.create(host.url()),
        "sth_"
            + Base64.getUrlEncoder().withoutPadding().encodeToString(claims)
            + "."
            + signer.sign(DOMAIN, claims),
        host.fingerprint());
  }

  private static boolean isRecent(Claims claims) {
    Duration age = Duration.between(Instant.ofEpochMilli(claims.madeAtMillis()), Instant.now());
    return age.abs().compareTo(GOOD_FOR) < 0;
  }

  public Optional<Device> authenticate(String token) {
    Matcher parts = FORM.matcher(token);
    if (!parts.matches()) {
      return Optional.empty();
    }
    try {
      byte[] signed = Base64.getUrlDecoder().decode(parts.group(1));
      Claims claims = Json.MAPPER.readValue(signed, Claims.class);
      if (claims == null || !hosts.self().id().equals(claims.to()) || !isRecent(claims)) {
        return Optional.empty();
      }
      return hosts
          .find(claims.from())
          .filter(StoredHost::live)
          .filter(
              from -> new VerifyingKey(from.publicKey()).verifies(DOMAIN, signed, parts.group(2)))
          .map(_ ->
              new Device(
                  claims.deviceId(),
                  claims.name(),
                  claims.role(),
                  claims.sessionId(),
                  claims.address() == null ? null : InetAddress.ofLiteral(claims.address()),
                  new Device.Via(claims.connectionId(), claims.door())));
    } catch (IllegalArgumentException | JacksonException malformed) {
      return Optional.empty();
    }
  }
}
