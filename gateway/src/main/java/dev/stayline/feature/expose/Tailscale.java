package dev.stayline.feature.expose;

import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.net.DomainName;
import dev.stayline.protocol.operation.ExposeOperations.WayIn;
import dev.stayline.protocol.operation.ExposeOperations.WayOffer;
import dev.stayline.protocol.text.Excerpt;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/**
 * Tailscale Serve or Funnel. It runs in the foreground, so that it changes none of the user's own
 * settings and ends with the gateway.
 */
record Tailscale(String searchPath, boolean funnel) implements ExposureMethod {
  private static final String MAC_APP = ":/Applications/Tailscale.app/Contents/MacOS";

  @Override
  public WayOffer offer() {
    try {
      return new WayOffer(
          WayIn.TAILSCALE,
          "Tailscale",
          true,
          "For your own devices, anywhere, as %s with a trusted certificate. Each needs the Tailscale app."
              .formatted(host()));
    } catch (StaylineException e) {
      return new WayOffer(WayIn.TAILSCALE, "Tailscale", false, e.getMessage() + ".");
    }
  }

  private String program() {
    return Executables.pinned("tailscale", searchPath + MAC_APP)
        .orElseThrow(() ->
            ErrorCode.NOT_AVAILABLE.because(
                "Tailscale is not installed. See https://tailscale.com/download"))
        .toString();
  }

  @Override
  public String host() {
    String output = Tunnel.outputOf(List.of(program(), "status", "--json"));
    JsonNode status;
    try {
      status = Json.MAPPER.readTree(output);
    } catch (JacksonException e) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "`tailscale status --json` printed something else: %s", Excerpt.of(output, 200));
    }
    String state = status.path("BackendState").stringValue("unknown");
    if (!state.equals("Running")) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "Tailscale is not connected (%s). Run `tailscale up`", state);
    }
    return DomainName.parse(status.at("/Self/DNSName").stringValue(""))
        .filter(_ -> !status.path("CertDomains").isEmpty())
        .orElseThrow(() ->
            ErrorCode.NOT_AVAILABLE.because(
                "This tailnet gives no certificates. Turn on MagicDNS and HTTPS at https://login.tailscale.com/admin/dns"));
  }

  @Override
  public int standardPort() {
    return 443;
  }

  @Override
  public boolean endsTls() {
    return true;
  }

  /** Funnel has three ports, and so none for previews, which stay inside the tailnet. */
  @Override
  public Optional<Tunnel.Program> tunnel(int publicPort, int localPort, boolean preview) {
    return Optional.of(
        new Tunnel.Program(
            List.of(
                program(),
                funnel && !preview ? "funnel" : "serve",
                "--https=" + publicPort,
                "http://127.0.0.1:" + localPort),
            Pattern.compile("^Available (within your tailnet|on the internet)"),
            _ -> false,
            said -> "Tailscale says: " + String.join(" ", said)));
  }

  @Override
  public String whyUnreachable(int publicPort) {
    return "This machine must use Tailscale's DNS, and the tailnet's access rules must allow port %d"
        .formatted(publicPort);
  }
}
