package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.door.Doors;
import dev.stayline.door.http.PortAccess;
import dev.stayline.door.http.Site;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.feature.admin.GatewayHandlers;
import dev.stayline.feature.admin.Pruning;
import dev.stayline.feature.cluster.HostHandlers;
import dev.stayline.feature.conversation.ConversationFeature;
import dev.stayline.feature.device.AccessHandlers;
import dev.stayline.feature.device.Links;
import dev.stayline.feature.expose.Exposures;
import dev.stayline.feature.expose.Ports;
import dev.stayline.feature.handover.HandoverFeature;
import dev.stayline.feature.history.HistoryFeature;
import dev.stayline.feature.inbox.Inbox;
import dev.stayline.feature.install.AgentInstalls;
import dev.stayline.feature.login.LoginFeature;
import dev.stayline.feature.model.ModelFeature;
import dev.stayline.feature.module.ModuleFeature;
import dev.stayline.feature.notify.NotifyFeature;
import dev.stayline.feature.preview.Previews;
import dev.stayline.feature.race.Races;
import dev.stayline.feature.rawprocess.ProcessHandlers;
import dev.stayline.feature.room.RoomFeature;
import dev.stayline.feature.room.RoomSettings;
import dev.stayline.feature.sandbox.SandboxFeature;
import dev.stayline.feature.schedule.Schedules;
import dev.stayline.feature.terminal.TerminalHandlers;
import dev.stayline.feature.usage.UsageReports;
import dev.stayline.feature.voice.VoiceCalls;
import dev.stayline.feature.workspace.WorkspaceFeature;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.ConfigFile;
import dev.stayline.ground.config.Network;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The features, one line for each, in the order in which they are installed. */
public record Features(Assembly parts, Doors doors, @Nullable Ports ports) {
  private interface Installer {
    void install(Features at, Core core) throws IOException;
  }

  private record Feature(Declarations declared, boolean inRoomService, Installer installer) {}

  private static final List<Feature> ALL =
      List.of(
          always(GatewayHandlers.DECLARATIONS, Features::installAdmin),
          always(
              AccessHandlers.DECLARATIONS, (at, core) -> AccessHandlers.install(core, at.links())),
          feature(
              Declarations.of(), (at, core) -> AccessHandlers.installShareLinks(core, at.links())),
          always(Exposures.DECLARATIONS, (at, core) -> Exposures.install(core, at.ports)),
          feature(ConversationFeature.DECLARATIONS, (_, core) -> ConversationFeature.install(core)),
          feature(SandboxFeature.DECLARATIONS, Features::installSandbox),
          feature(LoginFeature.DECLARATIONS, (_, core) -> LoginFeature.install(core)),
          feature(AgentInstalls.DECLARATIONS, (_, core) -> AgentInstalls.install(core)),
          feature(WorkspaceFeature.DECLARATIONS, (at, core) -> at.parts.workspace().install(core)),
          feature(
              HandoverFeature.DECLARATIONS,
              (at, core) -> HandoverFeature.install(core, at.parts.workspace().places())),
          feature(TerminalHandlers.DECLARATIONS, (_, core) -> TerminalHandlers.install(core)),
          feature(Previews.DECLARATIONS, Features::installPreviews),
          feature(HistoryFeature.DECLARATIONS, Features::installHistory),
          feature(Inbox.DECLARATIONS, (_, core) -> Inbox.install(core)),
          feature(UsageReports.DECLARATIONS, (_, core) -> UsageReports.install(core)),
          feature(
              Schedules.DECLARATIONS,
              (at, core) -> Schedules.install(core, at.parts.workspace().places())),
          feature(Races.DECLARATIONS, (_, core) -> Races.install(core)),
          feature(NotifyFeature.DECLARATIONS, Features::installNotify),
          feature(ProcessHandlers.DECLARATIONS, (_, core) -> ProcessHandlers.install(core)),
          feature(Declarations.of(), (_, core) -> Pruning.install(core)),
          feature(HostHandlers.DECLARATIONS, Features::installHosts),
          always(RoomFeature.DECLARATIONS, (at, core) -> RoomFeature.install(core, at.relayDoor())),
          feature(
              ModelFeature.DECLARATIONS,
              (at, core) -> ModelFeature.install(core, at.doors::listen)),
          feature(VoiceCalls.DECLARATIONS, (_, core) -> VoiceCalls.install(core)),
          feature(ModuleFeature.declarations(Features::subjects), Features::installModules));

  private static Feature feature(Declarations declared, Installer installer) {
    return new Feature(declared, false, installer);
  }

  /** Also for a gateway that is a room service alone. */
  private static Feature always(Declarations declared, Installer installer) {
    return new Feature(declared, true, installer);
  }

  /** Reads {@code stayline.toml}, with every feature's table. */
  public static Config readConfig(Path file) throws ConfigException {
    return ConfigFile.read(
        file, ALL.stream().flatMap(feature -> feature.declared().settings().stream()).toList());
  }

  /** Returns every operation that a gateway can have, by name. */
  public static List<Operation<?, ?>> operations() {
    return Operation.allIn(groups().toArray(Class<?>[]::new));
  }

  public static List<Class<? extends OperationGroup>> groups() {
    return ALL.stream().flatMap(feature -> feature.declared().operations().stream()).toList();
  }

  private static List<String> subjects() {
    return OperationGroup.subjectsOf(groups());
  }

  void install() throws IOException {
    for (Feature feature : ALL) {
      if (feature.inRoomService() || !parts.options().roomsOnly()) {
        feature.installer().install(this, parts.core());
      }
    }
  }

  void installAdmin(Core core) {
    GatewayHandlers.install(core, groups(), parts.reloader()::reload);
  }

  /** The agents' own door knows their credentials, and no other token. */
  void installSandbox(Core core) throws IOException {
    PortAccess access = new PortAccess(core.agentCredentials()::authenticate, () -> {}, false);
    SandboxFeature.install(
        core,
        port -> {
          var address = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port);
          Network network = new Network(address, false, null, null, List.of(), List.of());
          doors.listen(address, new Site(network, false, "stayline-agents", null), access, null);
        });
  }

  void installPreviews(Core core) {
    PublicEndpoint endpoint = parts.endpoint();
    Previews.install(
        core, endpoint == null ? null : preview -> new PreviewPorts(endpoint, doors, preview));
  }

  void installHistory(Core core) {
    HistoryFeature.install(core, parts.index());
  }

  void installNotify(Core core) throws IOException {
    PublicEndpoint endpoint = parts.endpoint();
    NotifyFeature.install(
        core,
        endpoint == null ? null : endpoint::url,
        endpoint == null ? null : endpoint.network.publicUrl());
  }

  void installHosts(Core core) {
    HostHandlers.install(
        core,
        parts.workspace().places(),
        () -> requireNonNull(parts.endpoint()).proxiedRelayAddress());
  }

  void installModules(Core core) {
    ModuleFeature.install(
        core,
        module -> {
          Path socket = parts.home().socket("module-" + module.name());
          doors.listen(socket, module);
          return socket;
        });
  }

  Links links() {
    return requireNonNullElse(parts.endpoint(), Links.NONE);
  }

  RoomFeature.@Nullable RelayDoor relayDoor() {
    PublicEndpoint endpoint = parts.endpoint();
    if (endpoint == null || parts.options().roomsOnly()) {
      return null;
    }
    return onStart -> {
      MediaDoor media = new MediaDoor(parts.core().limits(), onStart);
      doors.serve(media);
      return new BuiltInRelay(
          media, endpoint, parts.core().config().settings(RoomSettings.class).quic());
    };
  }
}
