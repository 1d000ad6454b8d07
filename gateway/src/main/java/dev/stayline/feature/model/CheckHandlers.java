package dev.stayline.feature.model;

import dev.stayline.core.Core;
import dev.stayline.core.OutboundHttp;
import dev.stayline.core.agent.AgentProbe;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.provider.Provider;
import dev.stayline.ground.acp.Handshake;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Diagnosis;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/** The handlers of the operations that try providers and profiles. */
record CheckHandlers(Core core, OutboundHttp http, AgentProbes probes) {
  private static final Duration START_WITHIN = Duration.ofSeconds(30);

  void addTo(Catalogue catalogue) {
    catalogue.add(
        CheckOperations.PROVIDER, (in, call) -> diagnose(call, _ -> checkOf(in.name()).all()));
    catalogue.add(
        CheckOperations.PROFILE,
        (in, call) -> diagnose(call, starter -> checkProfile(in.name(), starter)));
  }

  private CompletableFuture<Diagnosis> diagnose(Call call, AgentProbes.Task<List<Check>> task) {
    return call.whileWanted(probes.run(task))
        .thenApply(checks ->
            new Diagnosis(
                checks.stream().noneMatch(check -> check.health() == Health.FAILED), checks));
  }

  private ProviderCheck checkOf(String provider) {
    return new ProviderCheck(http, core.providers().named(provider));
  }

  private List<Check> checkProfile(String name, AgentProbes.Starter starter)
      throws IOException, InterruptedException {
    Profile profile =
        core.roster()
            .profile(name)
            .orElseThrow(() ->
                ErrorCode.NOT_FOUND.because(
                    "There is no profile named '%s'; `stayline profiles` lists them",
                    Excerpt.of(name, 64)));
    List<Check> checks = new ArrayList<>();
    try {
      AgentProbe probe = starter.start(probes.confined(name), AgentProbe.NOBODY);
      Handshake handshake = probes.shakeHands(name, probe, START_WITHIN);
      checks.add(Check.ok("agent", profile.agentName() + " starts"));
      if (profile.provider() == null) {
        checks.add(
            probe
                .loginRefusal(handshake, START_WITHIN)
                .map(why ->
                    new Check(
                        "login", Health.FAILED, why, core.roster().loginAdvice(name, handshake)))
                .orElse(Check.ok("login", "It asks for none at the start of a session")));
      }
    } catch (StaylineException | CompletionException e) {
      checks.add(
          new Check(
              "agent",
              Health.FAILED,
              StaylineException.in(e).orElseThrow(() -> e).failure().message(),
              null));
    }
    // If its provider is gone, the agent's check has said so.
    for (Provider provider : core.providers().all()) {
      if (provider.name().equals(profile.provider())) {
        checks.addAll(new ProviderCheck(http, provider).withModel(profile.model()));
      }
    }
    return checks;
  }
}
