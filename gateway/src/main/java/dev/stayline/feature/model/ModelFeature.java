package dev.stayline.feature.model;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.OutboundHttp;
import dev.stayline.core.access.AgentPort;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.ProviderWriter;
import dev.stayline.core.provider.Providers;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.ProviderOperations;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.stream.Stream;

/** Providers and profiles, and the bridge through which agents use a key without seeing it. */
public final class ModelFeature {
  public static final Declarations DECLARATIONS =
      Declarations.of(ProviderOperations.class, CheckOperations.class);

  /** Serves the bridge on a port of the loopback address. */
  public interface Door {
    void listen(int port, ModelBridge bridge) throws IOException;
  }

  private ModelFeature() {}

  public static void install(Core core, Door door) throws IOException {
    Providers providers = core.providers();
    BridgeAccess access = core.bridgeAccess();
    OutboundHttp http = core.lifetime().own(new OutboundHttp());
    ModelBridge bridge = new ModelBridge(core.sessions(), providers, access, http);
    AgentPort.Listener listener = port -> door.listen(port, bridge);
    Runnable openBridge =
        () -> {
          try {
            access.open(listener);
          } catch (IOException e) {
            throw ErrorCode.PROVIDER_FAILED.because("%s", e.getMessage());
          }
        };
    if (!providers.all().isEmpty()) {
      access.open(listener);
    }
    // The first provider may be added at another host, whose other changes must still be taken in.
    providers.onChange(() -> {
      try {
        access.open(listener);
      } catch (IOException e) {
        System.getLogger(ModelFeature.class.getName()).log(Level.ERROR, e.getMessage());
      }
    });
    new ProviderHandlers(
            core, new ProviderWriter(providers, core.store(), core.journal()), openBridge)
        .addTo(core.catalogue());
    new CheckHandlers(core, http, core.probes()).addTo(core.catalogue());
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
