package dev.stayline.feature.module;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ChannelTable;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ModuleInfo;
import dev.stayline.protocol.operation.ChannelOperations.ModuleList;
import dev.stayline.protocol.operation.ChannelOperations.OpenChannel;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Programs that add methods to the gateway, and channels to them or between clients. */
public final class ModuleFeature {
  /** Opens a socket for a module's process, and returns its path. */
  public interface Door {
    Path listen(HostedModule module) throws IOException;
  }

  private ModuleFeature() {}

  /** A module's methods start with its name, which therefore may be none of {@code reserved}. */
  public static Declarations declarations(Supplier<List<String>> reserved) {
    return Declarations.of(ChannelOperations.class)
        .withSettings("modules", table -> ModuleSettings.read(table, reserved));
  }

  public static void install(Core core, Door door) {
    Map<String, String> noKeys = core.providers().blanks();
    Modules modules =
        core.lifetime()
            .closeEarly(
                new Modules(
                    core.config().settings(ModuleSettings.class).modules().stream()
                        .map(module -> module.over(noKeys))
                        .toList()));
    core.lifetime()
        .onceListening(() -> {
          for (HostedModule module : modules.all()) {
            modules.start(module, core.home().folder(), door.listen(module));
          }
        });
    core.connections().onClose(modules::unsubscribe);

    Catalogue catalogue = core.catalogue();
    catalogue.leaveUndeclaredTo(modules::call);
    catalogue.add(
        ChannelOperations.OPEN,
        (in, call) ->
            call.connection()
                .channels()
                .open(in, () -> farEnd(in, call, modules, core.connections())));
    catalogue.addImmediate(ChannelOperations.MODULES, (_, _) -> new ModuleList(modules.list()));
    catalogue.addEffect(
        ChannelOperations.SUBSCRIBE,
        (in, call) -> modules.named(in.module()).subscribe(call.connection().peer()));

    core.reporting().addChecks(() -> modules.list().stream().map(ModuleFeature::check));
    core.reporting()
        .addCapabilities(
            () ->
                modules.list().stream().filter(ModuleInfo::running).map(ModuleFeature::capability),
            modules::generation);
  }

  private static ChannelTable farEnd(
      OpenChannel request, Call call, Modules modules, OpenConnections connections) {
    return request.module() != null
        ? modules.named(request.module()).channels()
        : connections.channelsOf(
            connections.bindings.companion(
                requireNonNull(request.sessionId()),
                call.connection().peer(),
                requireNonNull(request.to())));
  }

  private static Check check(ModuleInfo module) {
    String name = "module:" + module.name();
    return module.running()
        ? new Check(name, Health.OK, "Running, after " + module.restarts() + " restarts", null)
        : new Check(
            name,
            module.restarts() == 0 ? Health.WARNING : Health.FAILED,
            "Not running: " + module.problem(),
            "See the gateway's standard error, and its command in stayline.toml");
  }

  private static Capability capability(ModuleInfo module) {
    return new Capability(
        "module:" + module.name(),
        1,
        false,
        module.methods().stream().map(method -> module.name() + "." + method.name()).toList());
  }
}
