package dev.stayline.door.http;

import static io.netty.handler.ipfilter.IpFilterRuleType.ACCEPT;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.config.Network;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.text.Excerpt;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.ipfilter.IpSubnetFilterRule;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The gateway's public address: its names, its base path and its proxies. It judges where a request
 * comes from, and whether a web page of somebody else's is behind it.
 */
public final class Site {
  private static final String FORWARDED_FOR = "x-forwarded-for";
  private static final Pattern HOST = Pattern.compile("(?:\\[([^]]+)]|([^:]+?)\\.?)(?::\\d*)?");

  private final Network network;
  private final List<IpSubnetFilterRule> proxies;
  private final boolean tokensOptional;
  private final String cookieName;
  private final @Nullable URI relayUrl;
  private final Set<String> names = new HashSet<>(Set.of("localhost"));

  /**
   * The cookie's name is this gateway's own, and the same at all of its hosts. A page keeps its
   * token under that name.
   */
  public Site(Network network, boolean tokensOptional, String cookieName, @Nullable URI relayUrl) {
    this.relayUrl = relayUrl;
    this.network = network;
    this.proxies =
        network.trustedProxies().stream()
            .map(proxy -> new IpSubnetFilterRule(proxy.address(), proxy.bits(), ACCEPT))
            .toList();
    this.tokensOptional = tokensOptional;
    this.cookieName = cookieName;
    names.addAll(network.allowedHosts());
    if (network.listen() != null) {
      names.add(network.listen().getHostString().toLowerCase(Locale.ROOT));
    }
    if (network.publicUrl() != null) {
      names.add(network.publicUrl().getHost().toLowerCase(Locale.ROOT));
    }
  }

  boolean needsTls() {
    return network.tls();
  }

  String cookieName() {
    return cookieName;
  }

  /** Returns where the web app may connect, as its content security policy says it. */
  String connectSources() {
    return relayUrl == null
        ? "'self'"
        : "'self' https://%1$s %2$s://%1$s"
            .formatted(relayUrl.getRawAuthority(), relayUrl.getScheme().replace("http", "ws"));
  }

  String basePath() {
    return network.basePath();
  }

  /** Takes the base path off, since some proxies pass it on and others do not. */
  String routeOf(HttpRequest request) {
    String path = new QueryStringDecoder(request.uri()).rawPath();
    String base = basePath();
    return !base.isEmpty() && path.startsWith(base + "/")
        ? path.substring(base.length())
        : path.equals(base) ? "/" : path;
  }

  boolean isProxy(InetAddress peer) {
    return proxies.stream().anyMatch(proxy -> proxy.matches(new InetSocketAddress(peer, 0)));
  }

  /** Reads from the right, since a client can put anything at the left. */
  InetAddress clientOf(HttpRequest request, InetAddress peer) {
    List<String> hops =
        request.headers().getAll(FORWARDED_FOR).stream()
            .flatMap(Pattern.compile(",")::splitAsStream)
            .toList();
    InetAddress client = peer;
    for (String hop : hops.reversed()) {
      Optional<InetAddress> earlier =
          isProxy(client)
              ? Subnet.literal(hop.strip().replaceFirst("^(\\[.*]|[\\d.]+):\\d+$", "$1"))
              : Optional.empty();
      if (earlier.isEmpty()) {
        break;
      }
      client = earlier.get();
    }
    return client;
  }

  /** What a proxy passes on may come from anywhere, so it needs a token regardless. */
  boolean admitsAnonymous(HttpRequest request) {
    return tokensOptional
        && Stream.of(FORWARDED_FOR, "forwarded", "x-real-ip")
            .noneMatch(request.headers()::contains);
  }

  /**
   * DNS rebinding needs a name, so any plain address is fine. A browser always sends this header.
   */
  void requireOwnHost(HttpRequest request) {
    for (String host : request.headers().getAll(HttpHeaderNames.HOST)) {
      Matcher parts = HOST.matcher(host.toLowerCase(Locale.ROOT));
      String name = parts.matches() ? requireNonNullElse(parts.group(1), parts.group(2)) : host;
      if (!names.contains(name) && Subnet.literal(name).isEmpty()) {
        throw ErrorCode.WRONG_HOST.because(
            "This gateway does not answer to the name '%s'. Add it to allowed_hosts, or set public_url, under [network]",
            Excerpt.of(name, 100));
      }
    }
  }

  /**
   * Refuses what a browser sends for a page of another origin, even one on another port of this
   * host.
   */
  void requireOwnOrigin(HttpRequest request, InetAddress peer) {
    String origin = request.headers().get(HttpHeaderNames.ORIGIN);
    boolean own =
        origin == null
            ? Set.of("same-origin", "none")
                .contains(request.headers().get("sec-fetch-site", "none"))
            : ownOrigins(request, peer)
                .anyMatch(known -> canonical(known).equals(canonical(origin)));
    if (!own) {
      throw ErrorCode.WRONG_ORIGIN.because(
          "A page of another site may not use this gateway. If the page is its own, behind a proxy, set public_url under [network]");
    }
  }

  private Stream<String> ownOrigins(HttpRequest request, InetAddress peer) {
    boolean secure =
        needsTls() || (isProxy(peer) && "https".equals(request.headers().get("x-forwarded-proto")));
    return Stream.concat(
        Stream.of(
            (secure ? "https://" : "http://") + request.headers().get(HttpHeaderNames.HOST, "")),
        Stream.ofNullable(network.publicUrl())
            .map(url -> url.getScheme() + "://" + url.getRawAuthority()));
  }

  private static String canonical(String origin) {
    return origin
        .toLowerCase(Locale.ROOT)
        .replaceFirst("^(http://.*):80$", "$1")
        .replaceFirst("^(https://.*):443$", "$1");
  }
}
