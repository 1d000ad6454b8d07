package dev.stayline.feature.module;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.Lifetime;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ChannelTable;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ChannelOperations;
import dev.stayline.protocol.operation.ChannelOperations.ModuleInfo;
import dev.stayline.protocol.operation.ChannelOperations.ModuleList;
import dev.stayline.protocol.operation.ChannelOperations.OpenChannel;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Programs that add methods to the gateway, and channels to them or between clients. Unlike agents,
 * modules end with the gateway.
 */
public record ModuleFeature(Core core, Map<String, HostedModule> modules) {
  /** Opens a socket for a module's process, and returns its path. */
  public interface Door {
    Path listen(HostedModule module) throws IOException;
  }

  /** A module's methods start with its name, which therefore may be none of {@code reserved}. */
  public static Declarations declarations(Supplier<List<String>> reserved) {
    return Declarations.of(ChannelOperations.class)
        .withSettings("modules", table -> ModuleSettings.read(table, reserved));
  }

  public static void install(Core core, Door door) {
    Lifetime life = core.lifetime();
    AtomicLong changes = new AtomicLong();
    Map<String, HostedModule> modules = new LinkedHashMap<>();
    for (ModuleSettings.ModuleSpec spec : core.config().settings(ModuleSettings.class).modules()) {
      HostedModule module = new HostedModule(spec, changes::incrementAndGet);
      modules.put(spec.name(), module);
      core.connections().onClose(module::unsubscribe);
      life.onceListening(
          () -> life.closeEarly(new ModuleProcess(core, spec, door.listen(module), module::ended)));
    }
    ModuleFeature feature = new ModuleFeature(core, modules);
    feature.addTo(core.catalogue());
    core.reporting().addChecks(() -> feature.list().map(ModuleFeature::check));
    core.reporting()
        .addCapabilities(
            () -> feature.list().filter(ModuleInfo::running).map(ModuleFeature::capability),
            changes::get);
  }

  private void addTo(Catalogue catalogue) {
    catalogue.leaveUndeclaredTo(this::call);
    catalogue.add(
        ChannelOperations.OPEN,
        (in, call) -> call.connection().channels().open(in, () -> farEnd(in, call)));
    catalogue.addImmediate(ChannelOperations.MODULES, (_, _) -> new ModuleList(list().toList()));
    catalogue.addEffect(
        ChannelOperations.SUBSCRIBE,
        (in, call) -> named(in.module()).subscribe(call.connection().peer()));
  }

  private Stream<ModuleInfo> list() {
    return modules.values().stream().map(HostedModule::info);
  }

  private HostedModule named(String name) {
    HostedModule module = modules.get(name);
    if (module == null) {
      throw ErrorCode.NOT_FOUND.because(
          "There is no module '%s'; module.list lists them", Excerpt.of(name, 64));
    }
    return module;
  }

  /** Calls {@code MODULE.METHOD}, or returns nothing if no module has that name. */
  private Optional<CompletableFuture<JsonNode>> call(String name, JsonNode params, Device caller) {
    String[] parts = name.split("\\.", 2);
    return Optional.ofNullable(parts.length == 2 ? modules.get(parts[0]) : null)
        .map(module -> module.call(parts[1], params, caller));
  }

  private ChannelTable farEnd(OpenChannel request, Call call) {
    if (request.module() != null) {
      return named(request.module()).channels();
    }
    OpenConnections open = core.connections();
    String sessionId = requireNonNull(request.sessionId());
    return open.channelsOf(
        open.presence.companion(sessionId, call.connection().peer(), requireNonNull(request.to())));
  }

  private static Check check(ModuleInfo module) {
    String name = "module:" + module.name();
    return module.running()
        ? Check.ok(name, "Running, after " + module.restarts() + " restarts")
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
