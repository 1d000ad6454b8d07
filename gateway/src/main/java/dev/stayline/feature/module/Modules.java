package dev.stayline.feature.module;

import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Peer;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.ChannelOperations.ModuleInfo;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import tools.jackson.databind.JsonNode;

/** All configured modules. Unlike agents, they end with the gateway. Thread-safe. */
public final class Modules implements AutoCloseable {
  private final Map<String, HostedModule> modules = new LinkedHashMap<>();
  private final List<ModuleProcess> processes = new ArrayList<>();
  private final AtomicLong generation = new AtomicLong();

  public Modules(List<ModuleSettings.ModuleSpec> configured) {
    configured.forEach(config ->
        modules.put(config.name(), new HostedModule(config, generation::incrementAndGet)));
  }

  public Collection<HostedModule> all() {
    return modules.values();
  }

  /** Starts a module's process, which is joined to the door at {@code socket}. */
  public synchronized void start(HostedModule module, Path home, Path socket) {
    processes.add(new ModuleProcess(module.config(), home, socket, module::ended));
  }

  /** Returns a number that rises whenever a module comes or goes. */
  public long generation() {
    return generation.get();
  }

  public List<ModuleInfo> list() {
    return all().stream().map(HostedModule::info).toList();
  }

  public HostedModule named(String name) {
    HostedModule module = modules.get(name);
    if (module == null) {
      throw ErrorCode.NOT_FOUND.because(
          "There is no module '%s'; module.list lists them", Content.excerpt(name, 64));
    }
    return module;
  }

  /** Calls {@code MODULE.METHOD}, or returns nothing if no module has that name. */
  public Optional<CompletableFuture<JsonNode>> call(String name, JsonNode params, Device caller) {
    String[] parts = name.split("\\.", 2);
    return Optional.ofNullable(parts.length == 2 ? modules.get(parts[0]) : null)
        .map(module -> module.call(parts[1], params, caller));
  }

  public void unsubscribe(Peer peer) {
    all().forEach(module -> module.unsubscribe(peer));
  }

  @Override
  public synchronized void close() {
    processes.forEach(ModuleProcess::close);
  }
}
