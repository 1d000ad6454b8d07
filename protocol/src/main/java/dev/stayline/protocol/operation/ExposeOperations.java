package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.net.DomainName;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations that let other devices reach a gateway. Among many hosts, each has its own choice. */
@OperationGroup.Listed(as = "expose")
public final class ExposeOperations implements OperationGroup {
  public static final Operation<None, Exposure> GET =
      new Operation<>(
          "expose.get",
          Role.OWNER,
          None.class,
          Exposure.class,
          "Says how other devices reach the gateway, and which ways could work on its machine.");
  public static final Operation<Expose, Exposure> SET =
      new Operation<>(
          "expose.set",
          Role.OWNER,
          Expose.class,
          Exposure.class,
          "Sets up a way in, checks it through its public address, and keeps it through restarts. It can take a minute. If it fails, the earlier way stays.");
  public static final Operation<None, Exposure> OFF =
      new Operation<>(
          "expose.off",
          Role.OWNER,
          None.class,
          Exposure.class,
          "Closes the way in. Devices stay paired.");

  private ExposeOperations() {}

  /** A way for other devices to reach the gateway. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum WayIn {
    LAN,
    TAILSCALE,
    SSH
  }

  /**
   * A choice of way. A stored format.
   *
   * @param server for {@code ssh}: {@code [USER@]HOST[:PORT]}
   * @param domain for {@code ssh}: the server's name, for which the gateway gets a certificate
   * @param port the one that devices connect to. Default: 7443 for {@code lan}, and otherwise 443
   * @param address for {@code lan}: the one of this machine's addresses to listen on. Default: all
   * @param funnel for {@code tailscale}: also for devices outside the tailnet
   */
  @Binder.Checked
  public record Expose(
      WayIn way,
      @Nullable String server,
      @Nullable String domain,
      @Nullable Integer port,
      @Nullable String address,
      @Nullable Boolean funnel) {
    public Expose {
      if (way == WayIn.SSH
          && (server == null
              || !server.matches("(\\w[\\w.-]*@)?(\\w[\\w.-]*|\\[[\\p{XDigit}:]+])(:\\d{1,5})?"))) {
        throw ErrorCode.INVALID_PARAMS.because("The way ssh needs a server, as [USER@]HOST[:PORT]");
      }
      if ((way != WayIn.SSH && (server != null || domain != null))
          || (way != WayIn.LAN && address != null)
          || (way != WayIn.TAILSCALE && Boolean.TRUE.equals(funnel))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "A server and a domain are for ssh, an address is for lan, and funnel is for tailscale");
      }
      if (port != null && (port < 1 || port > 0xffff)) {
        throw ErrorCode.INVALID_PARAMS.because("A port is from 1 to 65535");
      }
      if (domain != null) {
        domain =
            DomainName.parse(domain)
                .orElseThrow(() ->
                    ErrorCode.INVALID_PARAMS.because("The domain must be %s", DomainName.FORM));
      }
    }
  }

  /** A way, with what it gives and costs or, if it is not possible, what it lacks. */
  public record WayOffer(WayIn way, String title, boolean possible, String about) {}

  /**
   * How the gateway is reached.
   *
   * @param url what links hold; absent if only the gateway's own machine can reach it
   * @param selfSigned whether browsers will warn of the certificate
   */
  public record Exposure(
      @Nullable Expose chosen,
      @Nullable String url,
      boolean selfSigned,
      List<Check> checks,
      List<WayOffer> ways) {}
}
