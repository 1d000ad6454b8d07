package dev.stayline.feature.expose;

import dev.stayline.core.Core;
import dev.stayline.core.provider.ProviderWriter;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.StoredSetting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.shredzone.acme4j.exception.AcmeException;
import org.shredzone.acme4j.exception.AcmeRateLimitedException;
import tools.jackson.databind.JsonNode;

/**
 * Keeps a port's certificate for a domain fresh. One host orders it, every host answers the
 * challenge, and all serve the result. Thread-safe.
 */
final class DomainCertificate {
  private static final Logger LOG = System.getLogger(DomainCertificate.class.getName());
  private static final String CHECK = "certificate";

  /** After this long, an order is taken to have died with its host. */
  private static final long ORDER_MILLIS = 5 * 60_000;

  /** Time for every host to look at the store. */
  private static final Duration HOSTS_LOOK_WITHIN =
      Duration.ofSeconds(2L * Exposures.LOOK_EVERY_SECONDS + 1);

  /** How long a new host waits for another to share the certificate, before it orders its own. */
  private static final Duration SHARED_WITHIN = Duration.ofMinutes(1);

  final String domain;
  final TlsIdentity identity;
  private final Core core;
  private final AcmeClient authority;
  private final String settingName;
  private final long beganMillis;
  private final AtomicBoolean looked = new AtomicBoolean();

  private volatile CertificateState known = new CertificateState();

  // Guarded by this.
  private long servedUntil;
  private @Nullable String answering;

  /** Serves the certificate that is stored, if one is. Blocks. */
  DomainCertificate(Core core, String domain, URI directory, TlsIdentity identity)
      throws IOException {
    this.core = core;
    this.domain = domain;
    this.identity = identity;
    authority = new AcmeClient(directory);
    settingName = "certificate %s %s".formatted(domain, directory);
    beganMillis = core.time().steadyMillis();
    takeUp();
  }

  private static CertificateState parse(Optional<String> json) {
    return json.map(text -> Json.MAPPER.readValue(text, CertificateState.class))
        .orElseGet(CertificateState::new);
  }

  private void change(Consumer<CertificateState> edit) throws IOException {
    new StoredSetting<JsonNode>(
            core.store(), core.journal(), settingName, json -> Json.tree(parse(json)))
        .changeAndWait(
            tree -> {
              CertificateState state = Json.MAPPER.treeToValue(tree, CertificateState.class);
              edit.accept(state);
              return Json.tree(state);
            },
            List.of());
    takeUp();
  }

  /** Makes the port show what the store has. */
  private synchronized void takeUp() throws IOException {
    CertificateState state = parse(core.store().setting(settingName));
    if (state.pem != null && state.validUntil != servedUntil) {
      Optional<String> pem = core.secretSharing().open(state.pem);
      if (pem.isPresent()) {
        identity.serve(pem.get());
        servedUntil = state.validUntil;
      }
    }
    if (!Objects.equals(state.proof, answering)) {
      identity.answer(state.proof == null ? null : AcmeClient.answerTo(domain, state.proof));
      answering = state.proof;
    }
    known = state;
  }

  synchronized boolean isValid() {
    return servedUntil > core.time().wallMillis();
  }

  /**
   * Does what is due. With {@code asked}, a person wants a certificate now. Blocks, for as long as
   * an order takes.
   */
  void look(boolean asked) throws IOException, InterruptedException {
    ProviderWriter secrets = core.secretSharing();
    String me = core.hosts().ownName().orElse("");
    long now = core.time().wallMillis();
    boolean justStarted = !looked.getAndSet(true);
    boolean[] mine = {false};
    change(state -> {
      state.accountKey = state.accountKey == null ? null : secrets.forAllHosts(state.accountKey);
      state.pem = state.pem == null ? null : secrets.forAllHosts(state.pem);
      boolean unshared =
          state.pem != null
              && state.failures == 0
              && state.orderedBy == null
              && secrets.open(state.pem).isEmpty()
              && (!(core.store() instanceof SharedStore)
                  || core.time().steadyMillis() - beganMillis > SHARED_WITHIN.toMillis());
      // An order under this host's own name is one that a kill cut short.
      mine[0] =
          now >= state.orderAt
              || me.equals(state.orderedBy)
              || unshared
              || ((asked || (justStarted && state.mayRetryAtStart(now)))
                  && !state.mustWait
                  && state.orderedBy == null);
      if (mine[0]) {
        state.orderedBy = me;
        state.orderAt = now + ORDER_MILLIS;
      }
    });
    if (mine[0]) {
      order();
    }
  }

  private void order() throws IOException, InterruptedException {
    ProviderWriter secrets = core.secretSharing();
    Optional<String> kept = Optional.ofNullable(known.accountKey).flatMap(secrets::open);
    String accountKey = kept.isPresent() ? kept.get() : AcmeClient.newAccountKey();
    if (kept.isEmpty()) {
      change(state -> state.accountKey = secrets.seal(accountKey));
    }
    AcmeClient.Issued issued;
    try {
      issued =
          authority.issue(
              domain,
              accountKey,
              proof -> {
                change(state -> state.proof = proof);
                if (core.store() instanceof SharedStore) {
                  Thread.sleep(HOSTS_LOOK_WITHIN);
                }
              });
    } catch (AcmeException | IOException | RuntimeException e) {
      if (core.lifetime().isStopping()) {
        return;
      }
      String why = Excerpt.of(String.valueOf(e.getMessage()), 500);
      Instant retryAfter =
          e instanceof AcmeRateLimitedException limit ? limit.getRetryAfter().orElse(null) : null;
      LOG.log(Level.WARNING, "No certificate was issued for {0}. {1}", domain, why);
      change(state -> state.failed(why, retryAfter, core.time().wallMillis()));
      return;
    }
    change(state -> state.issued(secrets.seal(issued.pem()), issued, core.time().wallMillis()));
    LOG.log(Level.INFO, "The certificate for {0} is valid until {1}", domain, issued.until());
  }

  /** Returns when the present trouble began, if there is any. */
  Optional<Instant> failingSince() {
    CertificateState state = known;
    return Optional.ofNullable(state.problem).map(_ -> Instant.ofEpochMilli(state.failingSince));
  }

  Check check() {
    CertificateState state = known;
    String standing =
        state.pem == null
            ? "There is no certificate for %s yet".formatted(domain)
            : "The certificate for %s %s %s"
                .formatted(
                    domain,
                    state.validUntil > core.time().wallMillis() ? "is valid until" : "expired at",
                    stamp(state.validUntil));
    if (state.problem == null) {
      return isValid()
          ? Check.ok(CHECK, standing)
          : Check.warning(CHECK, standing + ". One is on its way", "Look again in a minute");
    }
    return new Check(
        CHECK,
        isValid() ? GatewayOperations.Health.WARNING : GatewayOperations.Health.FAILED,
        "%s%s. %s"
            .formatted(standing, state.pem == null ? "" : ", and its renewal fails", state.problem),
        "Port 443 of %s must lead to this gateway, with its TLS unbroken. The next try is at %s, or at a restart once 15 minutes have passed since the last"
            .formatted(domain, stamp(state.orderAt)));
  }

  private static Instant stamp(long millis) {
    return Instant.ofEpochSecond(millis / 1000);
  }
}
