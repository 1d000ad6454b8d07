package dev.stayline.gateway;

import dev.stayline.binding.Bindings;
import dev.stayline.bridge.ModelBridge;
import dev.stayline.cluster.Cluster;
import dev.stayline.config.Config;
import dev.stayline.config.ConfigException;
import dev.stayline.door.Doors;
import dev.stayline.feed.Feeds;
import dev.stayline.operation.Catalogue;
import dev.stayline.operation.FileWork;
import dev.stayline.operation.ProviderHandlers;
import dev.stayline.operation.VoiceHandlers;
import dev.stayline.provider.BridgeAccess;
import dev.stayline.provider.ProviderHttp;
import dev.stayline.provider.Providers;
import dev.stayline.roster.Roster;
import dev.stayline.session.Sessions;
import dev.stayline.session.Time;
import dev.stayline.voice.Voices;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Assembles what has to do with providers: their keys, the model bridge and voice. */
final class ModelServices implements AutoCloseable {

  private final Config config;
  private final Providers providers;
  private final BridgeAccess access;
  private final Roster roster;
  private final ProviderHttp http = new ProviderHttp();

  /** Opens nothing, and so also serves a command that only asks which agents there are. */
  ModelServices(Gateway.Options options, Config config) throws ConfigException {
    this.config = config;
    providers = new Providers(config.models(), options.home().folder(), System.getenv());
    access = new BridgeAccess(options.home().folder());
    roster =
        new Roster(
            config.agents(),
            options.builtInAgents(),
            options.searchPath(),
            options.home(),
            providers,
            access);
  }

  Providers providers() {
    return providers;
  }

  Roster roster() {
    return roster;
  }

  /** Call it before any agent is launched, and close the result before the doors. */
  Voices addTo(
      Catalogue catalogue,
      Doors doors,
      Sessions sessions,
      Bindings bindings,
      Feeds feeds,
      FileWork files,
      Time time,
      @Nullable Cluster cluster)
      throws IOException {
    ModelBridge bridge = new ModelBridge(sessions, providers, access, http);
    ProviderHandlers.Change openBridge = () -> access.open(port -> doors.listen(port, bridge));
    if (!providers.all().isEmpty()) {
      openBridge.make();
    }
    new ProviderHandlers(providers, roster, openBridge, files).addTo(catalogue);
    Voices voices = new Voices(providers, http, time, config.limits());
    new VoiceHandlers(voices, roster, cluster).addTo(catalogue);
    bindings.onLeave(voices::left);
    feeds.onEnd(voices::sessionEnded);

    return voices;
  }

  @Override
  public void close() {
    http.close();
  }
}
