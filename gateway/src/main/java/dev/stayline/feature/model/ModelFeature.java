package dev.stayline.feature.model;

import dev.stayline.core.Core;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.ProviderHttp;
import dev.stayline.core.provider.Providers;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Providers and profiles, and the bridge through which agents use a key without seeing it. */
public final class ModelFeature {
  /** Serves the bridge on a port of the loopback address. */
  public interface Door {
    void listen(int port, ModelBridge bridge) throws IOException;
  }

  private ModelFeature() {}

  public static void install(Core core, Door door) throws IOException {
    Providers providers = core.providers();
    BridgeAccess access = core.bridgeAccess();
    ModelBridge bridge =
        new ModelBridge(
            core.sessions(), providers, access, core.lifetime().own(new ProviderHttp()));
    ProviderHandlers.Change openBridge = () -> access.open(port -> door.listen(port, bridge));
    if (!providers.all().isEmpty()) {
      openBridge.make();
    }
    new ProviderHandlers(providers, core.roster(), openBridge, core.work(), core.journal())
        .addTo(core.catalogue());
    core.reporting().addChecks(() -> providers.all().stream().flatMap(ModelFeature::faultOf));
    core.reporting()
        .addCapabilities(
            () ->
                providers.all().isEmpty()
                    ? Stream.empty()
                    : Stream.of(new Capability("model-bridge", 1, false, List.of())),
            providers::changes);
  }

  private static Stream<Check> faultOf(Provider provider) {
    return provider.problem().stream()
        .map(problem ->
            new Check("provider:" + provider.name(), Health.FAILED, "It has no key", problem));
  }
}
