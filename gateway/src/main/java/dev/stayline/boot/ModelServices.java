package dev.stayline.boot;

import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.Bindings;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.ProviderHttp;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.session.Sessions;
import dev.stayline.door.Doors;
import dev.stayline.feature.cluster.Cluster;
import dev.stayline.feature.model.ModelBridge;
import dev.stayline.feature.model.ProviderHandlers;
import dev.stayline.feature.voice.VoiceHandlers;
import dev.stayline.feature.voice.Voices;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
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
