package dev.stayline.feature.expose;

import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ExposeOperations.WayIn;
import dev.stayline.protocol.operation.ExposeOperations.WayOffer;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A server that passes TLS on unread, by OpenSSH's remote forwarding.
 *
 * @param server as {@code [USER@]HOST[:PORT]}
 */
record SshServer(String searchPath, String server, @Nullable String domain)
    implements ExposureMethod {
  private static final String NO_SSH = "The program ssh is not installed";
  private static final int FIRST_FREE_PORT = 1024;

  /**
   * Nobody is there to type, a shared connection would keep the port after this one, and the server
   * gets none of the user's keys.
   */
  private static final List<String> OPTIONS =
      List.of(
          "BatchMode=yes",
          // The user's own forwards for that host may well be in use.
          "ExitOnForwardFailure=no",
          "ServerAliveInterval=15",
          "ServerAliveCountMax=3",
          "ConnectTimeout=10",
          "ControlPath=none",
          "ForwardAgent=no",
          "ForwardX11=no",
          "RemoteCommand=none");

  @Override
  public WayOffer offer() {
    boolean possible = Executables.pinned("ssh", searchPath).isPresent();
    return new WayOffer(
        WayIn.SSH,
        "A server that you can SSH to",
        possible,
        possible
            ? "For any device, anywhere. The server only passes TLS on. Give a domain that points to it, and the gateway gets a trusted certificate."
            : NO_SSH + ".");
  }

  private List<String> ssh(String... arguments) {
    return Stream.of(
            Stream.of(
                Executables.pinned("ssh", searchPath)
                    .orElseThrow(() -> ErrorCode.NOT_AVAILABLE.because(NO_SSH))
                    .toString()),
            OPTIONS.stream().map(option -> "-o" + option),
            Stream.of(arguments),
            Stream.of("--", "ssh://" + server))
        .flatMap(words -> words)
        .toList();
  }

  /** The server's name may be an alias of the user's. */
  @Override
  public String host() {
    return domain != null
        ? domain
        : Tunnel.outputOf(ssh("-G"))
            .lines()
            .filter(line -> line.startsWith("hostname "))
            .map(line -> line.substring("hostname ".length()))
            .findFirst()
            .orElseThrow(
                () -> ErrorCode.NOT_AVAILABLE.because("`ssh -G` names no host for %s", server));
  }

  @Override
  public int standardPort() {
    return 443;
  }

  @Override
  public Optional<Tunnel.Program> tunnel(int publicPort, int localPort, boolean preview) {
    return Optional.of(
        new Tunnel.Program(
            ssh("-vNT", "-R", "*:%d:127.0.0.1:%d".formatted(publicPort, localPort)),
            Pattern.compile(
                "remote forward success for: listen \\S*\\b%d\\b".formatted(publicPort)),
            line -> line.endsWith("remote port forwarding failed for listen port " + publicPort),
            said -> explain(said, publicPort)));
  }

  private String explain(List<String> said, int port) {
    String all = String.join("\n", said);
    if (all.contains("Server has disabled port forwarding")
        || all.contains("port forward refused")) {
      return "%s does not allow you to forward port %d. See AllowTcpForwarding and PermitListen in its sshd_config, and your key's options in authorized_keys"
          .formatted(server, port);
    }
    if (all.contains("remote port forwarding failed for listen port " + port)) {
      return "%s refuses port %d, since another program or an earlier tunnel listens on it%s"
          .formatted(
              server,
              port,
              port < FIRST_FREE_PORT
                  ? ", or since only root may use a port below 1024 there. Log in as root, or choose another port"
                  : ". Choose another port");
    }
    if (all.contains("Host key verification failed")) {
      return "The host key of %s is unknown or has changed. Connect once with `ssh` to check it"
          .formatted(server);
    }
    if (all.contains("Permission denied")) {
      return "%s refuses the login. The gateway needs a key with no passphrase, or one in its ssh-agent, which a service finds only by IdentityAgent in ~/.ssh/config"
          .formatted(server);
    }
    return said.stream()
        .filter(line ->
            !line.matches("(debug\\d|OpenSSH_|Authenticated to|Transferred:|Bytes per second).*"))
        .reduce((_, last) -> last)
        .map(line -> "ssh says: " + line)
        .orElse("The connection to %s has ended".formatted(server));
  }

  @Override
  public String whyUnreachable(int publicPort) {
    return "The server needs `GatewayPorts clientspecified` in its sshd_config, and a firewall that lets port %d in%s"
        .formatted(publicPort, domain == null ? "" : ", and %s must point to it".formatted(domain));
  }
}
