package dev.stayline.feature.expose;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.Lifetime;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.config.Subnet;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ExposeOperations;
import dev.stayline.protocol.operation.ExposeOperations.Expose;
import dev.stayline.protocol.operation.ExposeOperations.Exposure;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** The way in that the user has chosen, and the certificates of domains. Thread-safe. */
public final class Exposures {
  public static final Declarations DECLARATIONS = Declarations.of(ExposeOperations.class);
  static final int LOOK_EVERY_SECONDS = 2;

  private static final Logger LOG = System.getLogger(Exposures.class.getName());
  private static final Duration REOPEN_EVERY = Duration.ofSeconds(10);

  /** A route, with its certificate if it has a domain. */
  private record Live(ActiveExposure route, @Nullable DomainCertificate certificate) {}

  private final Core core;
  private final Ports ports;
  private final Path file;

  /** For the domain in the configuration. */
  private final @Nullable DomainCertificate configured;

  /** Held for every change, which can take as long as an authority does. */
  private final ReentrantLock changing = new ReentrantLock();

  private volatile @Nullable Expose chosen;
  private volatile @Nullable Live live;

  /** Why the choice is not live. */
  private volatile @Nullable String problem;

  private long reopenAtMillis = Long.MIN_VALUE;

  private Exposures(Core core, Ports ports) throws IOException {
    this.core = core;
    this.ports = ports;
    file = core.home().path(HomeEntry.EXPOSURE);
    String domain = ports.settings().domain();
    configured =
        domain == null
            ? null
            : new DomainCertificate(
                core,
                domain,
                ports.settings().acmeDirectory(),
                requireNonNull(ports.ownIdentity()));
    try {
      chosen =
          Files.exists(file) ? Json.MAPPER.readValue(Files.readAllBytes(file), Expose.class) : null;
    } catch (JacksonException e) {
      problem = file + " is damaged";
    }
  }

  /** A private gateway has no ports, and so none of this. */
  public static void install(Core core, @Nullable Ports ports) throws IOException {
    if (ports == null) {
      return;
    }
    Exposures exposures = new Exposures(core, ports);
    Lifetime life = core.lifetime();
    life.closeEarly(exposures::closeRoute);
    Executor threads = life.threads("expose");
    Catalogue catalogue = core.catalogue();
    catalogue.add(
        ExposeOperations.GET,
        (_, _) -> CompletableFuture.supplyAsync(exposures::describe, threads));
    catalogue.add(
        ExposeOperations.SET,
        (in, call) ->
            CompletableFuture.supplyAsync(() -> exposures.choose(in, call.device()), threads));
    catalogue.add(
        ExposeOperations.OFF,
        (_, call) ->
            CompletableFuture.supplyAsync(() -> exposures.choose(null, call.device()), threads));
    core.reporting().addReach(exposures::checks);
    core.reporting().addProblems(new ReachProblems(core, exposures));
    // Before the first link is made.
    life.onceListening(exposures::reopen);
    core.every(
        LOOK_EVERY_SECONDS,
        () -> {
          if ((exposures.chosen != null || exposures.configured != null) && life.url().isDone()) {
            threads.execute(exposures::look);
          }
        });
  }

  private Exposure describe() {
    URI url = ports.url();
    String path = core.roster().searchPath();
    return new Exposure(
        chosen,
        live == null && Subnet.isLoopback(url) ? null : url.toString(),
        ports.isSelfSigned(),
        checks().toList(),
        Stream.of(new Tailscale(path, false), new SshServer(path, "", null), new Lan(null))
            .map(ExposureMethod::offer)
            .toList());
  }

  private Exposure choose(@Nullable Expose next, Device by) {
    changing.lock();
    try {
      closeRoute();
      if (next == null) {
        Files.deleteIfExists(file);
      } else {
        prove(open(next));
        PrivateFile.write(file, Json.MAPPER.writeValueAsString(next));
      }
      chosen = next;
      problem = null;
      core.journal()
          .write(
              by.audit(
                  next == null ? "gateway.unexposed" : "gateway.exposed",
                  null,
                  null,
                  ports.url().toString()))
          .join();
    } catch (IOException | InterruptedException | RuntimeException e) {
      closeRoute();
      reopen();
      throw e instanceof RuntimeException refusal
          ? refusal
          : ErrorCode.NOT_AVAILABLE.because("%s", e.getMessage());
    } finally {
      changing.unlock();
    }
    return describe();
  }

  /** The address is tried before the authority is, which counts failures. */
  private static void prove(Live opened) throws IOException, InterruptedException {
    opened.route().check();
    DomainCertificate certificate = opened.certificate();
    if (certificate != null && !certificate.isValid()) {
      certificate.look(true);
      if (!certificate.isValid()) {
        throw ErrorCode.NOT_AVAILABLE.because(
            "%s. An authority looks for the domain at port 443", certificate.check().message());
      }
    }
  }

  private Live open(Expose choice) throws IOException {
    if (ports.admitsAnonymous()) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "A gateway that runs with --no-auth stays on its own machine");
    }
    String path = core.roster().searchPath();
    ExposureMethod way =
        switch (choice.way()) {
          case LAN -> new Lan(choice.address());
          case TAILSCALE -> new Tailscale(path, Boolean.TRUE.equals(choice.funnel()));
          case SSH -> new SshServer(path, requireNonNull(choice.server()), choice.domain());
        };
    String domain = choice.domain();
    DomainCertificate certificate =
        domain == null
            ? null
            : configured != null && configured.domain.equals(domain)
                ? configured
                : new DomainCertificate(
                    core, domain, ports.settings().acmeDirectory(), ports.newIdentity());
    TlsIdentity identity =
        certificate != null ? certificate.identity : way.endsTls() ? null : ports.newIdentity();
    Live opened = new Live(new ActiveExposure(choice, way, identity, ports), certificate);
    live = opened;
    ports.advertise(opened.route());
    if (core.lifetime().isStopping()) {
      closeRoute();
    }
    return opened;
  }

  /** The network or Tailscale may come up after the gateway, so a failure is tried again. */
  private void reopen() {
    changing.lock();
    try {
      Expose choice = chosen;
      reopenAtMillis = core.time().steadyMillis() + REOPEN_EVERY.toMillis();
      if (choice != null && live == null) {
        open(choice);
        problem = null;
      }
    } catch (IOException | StaylineException e) {
      problem = e.getMessage();
    } finally {
      changing.unlock();
    }
  }

  private void closeRoute() {
    Live last = live;
    live = null;
    if (last != null) {
      ports.advertise(null);
      last.route().close();
    }
  }

  private void look() {
    if (!changing.tryLock()) {
      return;
    }
    try {
      if (core.time().steadyMillis() >= reopenAtMillis) {
        reopen();
      }
      for (DomainCertificate certificate : certificates().toList()) {
        certificate.look(false);
      }
    } catch (IOException | InterruptedException | StoreException | StaylineException e) {
      LOG.log(Level.DEBUG, "Certificates are looked at again in a moment", e);
    } finally {
      changing.unlock();
    }
  }

  Stream<DomainCertificate> certificates() {
    return Stream.concat(
            Stream.ofNullable(configured),
            Stream.ofNullable(live).flatMap(each -> Stream.ofNullable(each.certificate())))
        .distinct();
  }

  /** Says how the chosen way stands, if one is chosen. */
  Optional<Check> checkOfWay() {
    Optional<ActiveExposure> route = Optional.ofNullable(live).map(Live::route);
    return route
        .flatMap(ActiveExposure::problem)
        .or(() -> Optional.ofNullable(problem))
        .map(why ->
            Check.warning(
                "expose",
                "Other devices cannot reach the gateway. " + why,
                "It keeps trying. `stayline expose` chooses anew, and `stayline expose off` gives up"))
        .or(() ->
            route.map(
                open -> Check.ok("expose", "Other devices reach the gateway at " + open.url())));
  }

  private Stream<Check> checks() {
    return Stream.concat(checkOfWay().stream(), certificates().map(DomainCertificate::check));
  }
}
