package dev.stayline.feature.install;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.Device;
import dev.stayline.core.agent.NpmPackage;
import dev.stayline.ground.process.Executables;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.InstallOperations;
import dev.stayline.protocol.operation.InstallOperations.InstallProgress;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/** The handlers of the operations that install agents. Thread-safe. */
public final class AgentInstalls {
  public static final Declarations DECLARATIONS = Declarations.of(InstallOperations.class);

  private final Core core;
  private final Executor threads;

  /** The last one for each agent. Guarded by this. */
  private final Map<String, NpmInstall> installs = new HashMap<>();

  private AgentInstalls(Core core) {
    this.core = core;
    threads = core.lifetime().threads("install");
  }

  public static void install(Core core) {
    AgentInstalls installs = new AgentInstalls(core);
    core.lifetime().closeEarly(installs::stop);
    core.catalogue()
        .add(
            InstallOperations.START,
            (in, call) ->
                CompletableFuture.supplyAsync(
                    () -> installs.start(in.agent(), call.device()), installs.threads));
    core.catalogue().add(InstallOperations.WATCH, (in, _) -> installs.watch(in.agent()));
  }

  private synchronized InstallProgress start(String agent, Device by) {
    NpmPackage wanted = core.roster().packageOf(agent);
    NpmInstall last = installs.get(agent);
    if (last != null && !last.ended.isDone()) {
      return last.progress();
    }
    Path npm =
        Executables.pinned("npm", core.roster().searchPath())
            .orElseThrow(() ->
                ErrorCode.NOT_AVAILABLE.because(
                    "%s needs Node.js 22 or later, and the gateway finds no npm. Install it from https://nodejs.org, and start the gateway again",
                    agent));
    core.journal().write(by.audit("agent.installing", null, null, wanted.pinned())).join();
    NpmInstall install = new NpmInstall(core, npm, agent, wanted);
    installs.put(agent, install);
    threads.execute(install::run);
    return install.progress();
  }

  private synchronized CompletableFuture<InstallProgress> watch(String agent) {
    NpmInstall install = installs.get(agent);
    if (install == null) {
      throw ErrorCode.NOT_FOUND.because(
          "No install of '%s' has begun since the gateway started. Begin it again",
          Excerpt.of(agent, 64));
    }
    return install
        .ended
        .copy()
        .completeOnTimeout(None.NONE, 1, TimeUnit.SECONDS)
        .thenApply(_ -> install.progress());
  }

  private synchronized void stop() {
    installs.values().forEach(NpmInstall::stop);
  }
}
