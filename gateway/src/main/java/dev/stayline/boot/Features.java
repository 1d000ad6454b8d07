package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.door.Doors;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.feature.admin.GatewayHandlers;
import dev.stayline.feature.admin.Pruning;
import dev.stayline.feature.cluster.HostHandlers;
import dev.stayline.feature.conversation.ConversationFeature;
import dev.stayline.feature.device.AccessHandlers;
import dev.stayline.feature.device.Links;
import dev.stayline.feature.device.ShareLinks;
import dev.stayline.feature.history.HistoryFeature;
import dev.stayline.feature.model.ModelFeature;
import dev.stayline.feature.module.HostedModule;
import dev.stayline.feature.module.ModuleFeature;
import dev.stayline.feature.notify.NotifyFeature;
import dev.stayline.feature.rawprocess.ProcessHandlers;
import dev.stayline.feature.room.RoomFeature;
import dev.stayline.feature.voice.VoiceHandlers;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The features of each kind of gateway, one line for each. */
record Features(Assembly parts, Doors doors) {
  void installForAgents() throws IOException {
    Core core = parts.core();
    PublicEndpoint endpoint = parts.endpoint();
    GatewayHandlers.install(core, parts.options().searchPath(), parts.reloader()::reload);
    AccessHandlers.install(core, links());
    ShareLinks.install(core, links());
    ConversationFeature.install(core);
    parts.workspace().install(core);
    HistoryFeature.install(core, parts.index());
    NotifyFeature.install(core, endpoint == null ? null : endpoint::url, publicUrl());
    ProcessHandlers.install(core);
    Pruning.install(core);
    HostHandlers.install(core, parts.workspace().places(), this::proxiedRelay);
    RoomFeature.install(core, relayDoor());
    ModelFeature.install(core, doors::listen);
    VoiceHandlers.install(core);
    ModuleFeature.install(core, this::listenForModule);
  }

  void installForRoomService() {
    Core core = parts.core();
    GatewayHandlers.install(core, parts.options().searchPath(), parts.reloader()::reload);
    AccessHandlers.install(core, links());
    RoomFeature.install(core, null);
  }

  Links links() {
    return requireNonNullElse(parts.endpoint(), Links.NONE);
  }

  @Nullable URI publicUrl() {
    return parts.endpoint() == null ? null : parts.endpoint().publicUrl();
  }

  RelayAddress proxiedRelay() {
    return requireNonNull(parts.endpoint()).proxiedRelayAddress();
  }

  RoomFeature.@Nullable RelayDoor relayDoor() {
    PublicEndpoint endpoint = parts.endpoint();
    if (endpoint == null) {
      return null;
    }
    return onStart -> {
      MediaDoor media = new MediaDoor(parts.core().limits(), onStart);
      doors.serve(media);
      return new BuiltInRelay(media, endpoint, parts.core().config().rooms().quic());
    };
  }

  Path listenForModule(HostedModule module) throws IOException {
    Path socket = parts.home().socket("module-" + module.name());
    doors.listen(socket, module);
    return socket;
  }
}
