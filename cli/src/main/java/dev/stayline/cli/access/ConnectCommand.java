package dev.stayline.cli.access;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.client.Connection;
import dev.stayline.client.Endpoint;
import dev.stayline.client.Pairing;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ConnectionOperations.Welcome;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.ProofOperations.GatewayKey;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "connect",
    description =
        "Pair with another machine's gateway, and use it from now on. Given the name of a paired gateway, switch to it. Given nothing, list them.")
public final class ConnectCommand extends Subcommand {
  @Parameters(
      arity = "0..1",
      paramLabel = "LINK",
      description =
          "A pairing or share link in single quotes, or - to read it from standard input. Or the name of a paired gateway, or `local`.")
  @Nullable String target;

  @Option(
      names = "--name",
      description = "What the gateway is to call this device. Default: your user and host names.")
  @Nullable String deviceName;

  @Option(
      names = "--as",
      paramLabel = "NAME",
      description = "What to call the gateway here. Default: its host.")
  @Nullable String alias;

  @Option(
      names = "--fingerprint",
      paramLabel = "SHA256",
      description =
          "Trust only the certificate with this fingerprint, such as a proxy's from a private authority.")
  @Nullable String fingerprint;

  @Override
  public Integer call() throws IOException {
    Stayline.refuseGatewayOption(spec);
    PairedGateways remotes = PairedGateways.read(io);
    if (target == null) {
      return list(remotes);
    }
    if (target.equals("-") || target.matches("(?s).*[/#].*")) {
      return pair(remotes, pinned(AccessLink.parse(target.equals("-") ? io.readInput() : target)));
    }
    String name = target.equals(PairedGateways.LOCAL) ? null : remotes.named(target).name();
    new PairedGateways(name, remotes.gateways()).write(io);
    return report(
        Json.object().put("current", target),
        "Commands now go to " + (name == null ? "this machine's gateway" : name) + ".");
  }

  private AccessLink pinned(AccessLink link) {
    if (fingerprint == null) {
      return link;
    }
    String digits =
        fingerprint.replaceFirst(".*=", "").replaceAll("[:\\s]", "").toLowerCase(Locale.ROOT);
    if (!digits.matches("[0-9a-f]{64}")) {
      throw new WrongUse(
          "--fingerprint takes what `openssl x509 -noout -fingerprint -sha256` prints");
    }
    return new AccessLink(link.gateway(), link.purpose(), link.secret(), digits);
  }

  private int pair(PairedGateways remotes, AccessLink link) throws IOException {
    String name = nameFor(remotes, link);
    if (link.gateway().getScheme().equals("http") && !Subnet.isLoopback(link.gateway())) {
      io.note(
          "Warning: this link has no TLS, so the token travels in the clear unless the network is encrypted.");
    }
    // Before the code is spent, and again before anything else can fail.
    remotes.write(io);
    Endpoint.Remote endpoint =
        Pairing.accept(link, requireNonNullElseGet(deviceName, ConnectCommand::ownName), "cli");
    Function<@Nullable GatewayKey, PairedGateways> withKey =
        key ->
            remotes.with(
                new PairedGateways.Paired(
                    name,
                    endpoint.url().toString(),
                    endpoint.token(),
                    endpoint.fingerprint(),
                    key == null ? null : key.publicKey(),
                    key == null ? null : key.hostKeys()));
    boolean shared = link.purpose() == AccessLink.Purpose.SHARE;
    if (!shared) {
      withKey.apply(null).write(io);
    }
    try (Connection connection = Connection.open(endpoint, _ -> {})) {
      withKey
          .apply(StaylineClient.waitFor(connection.call(ProofOperations.KEY, None.NONE)))
          .write(io);
      Welcome welcome = connection.welcome();
      return report(
          Json.object()
              .put("name", name)
              .put("url", endpoint.url().toString())
              .put("deviceId", welcome.deviceId())
              .put("role", welcome.role().toString()),
          "Connected to %s as %s. Commands now go there, until `stayline connect local`.\nNext: stayline %s"
              .formatted(name, welcome.role(), shared ? "attach" : "ls"));
    }
  }

  /**
   * Pairing again replaces an entry, but a share link or another gateway never displaces one
   * unasked.
   */
  private String nameFor(PairedGateways remotes, AccessLink link) {
    if (alias != null) {
      if (!alias.matches("\\w[\\w.-]{0,63}") || alias.equals(PairedGateways.LOCAL)) {
        throw new WrongUse("--as takes up to 64 letters, digits or . _ -, other than `local`");
      }
      return alias;
    }
    boolean shared = link.purpose() == AccessLink.Purpose.SHARE;
    String host = link.gateway().getHost().replaceAll("[^\\w.-]", "") + (shared ? "-shared" : "");
    return Stream.iterate(1, n -> n + 1)
        .map(n -> n == 1 ? host : host + "-" + n)
        .filter(name ->
            !name.equals(PairedGateways.LOCAL)
                && remotes
                    .find(name)
                    .map(known ->
                        shared
                            ? known.token().equals(link.secret())
                            : known.url().equals(link.gateway().toString()))
                    .orElse(true))
        .findFirst()
        .orElseThrow();
  }

  private static String ownName() {
    try {
      return Excerpt.of(
          System.getProperty("user.name") + "@" + InetAddress.getLocalHost().getHostName(), 100);
    } catch (UnknownHostException e) {
      return System.getProperty("user.name");
    }
  }

  private int list(PairedGateways remotes) {
    String current = requireNonNullElse(remotes.current(), PairedGateways.LOCAL);
    if (json) {
      ObjectNode listed = Json.object().put("current", current);
      ArrayNode gateways = listed.putArray("gateways");
      remotes.gateways().forEach(each -> gateways.add(Json.tree(each).asObject().without("token")));
      io.json(listed);
    } else {
      io.table(
          Stream.concat(
                  Stream.of(List.of(PairedGateways.LOCAL, io.home().folder().toString())),
                  remotes.gateways().stream().map(each -> List.of(each.name(), each.url())))
              .map(row ->
                  List.of(
                      row.getFirst().equals(current) ? "*" : " ", row.getFirst(), row.getLast()))
              .toList());
    }
    return DONE;
  }
}
