package dev.stayline.core.sandbox;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.stayline.core.access.AgentCredentials;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.agent.known.Hook;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.core.agent.known.LaunchPlan;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.SandboxSettings;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.git.GitWalls;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.process.HookFolder;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.Processes;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.AvailableConfiners;
import dev.stayline.ground.sandbox.Confiner;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.SandboxKind;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Confines agents, and the git commands that the gateway runs in their folders. Thread-safe, and
 * blocks.
 */
public final class Sandbox implements Sandboxes {
  private static final String OFF =
      "Agents are not confined. Each can do all that the gateway's user can, and so read the gateway's keys and answer its own approvals.";

  private static final Duration KEEP_UNUSED_CACHES = Duration.ofDays(30);

  private final PrivatePlaces places;
  private final String searchPath;
  private final Grants grants;
  private final Processes processes;
  private final AgentCredentials credentials;
  private final Optional<Boolean> offByVariable;
  private final List<String> otherGaps;
  private volatile SandboxSettings settings = SandboxSettings.STANDARD;

  /** Guarded by this. */
  private @Nullable AvailableConfiners machine;

  /** {@code otherGaps} are those that the way in which the gateway runs leaves open. */
  public Sandbox(
      PrivatePlaces places,
      String searchPath,
      Grants grants,
      Processes processes,
      AgentCredentials credentials,
      List<String> otherGaps)
      throws ConfigException {
    this.places = places;
    this.searchPath = searchPath;
    this.grants = grants;
    this.processes = processes;
    this.credentials = credentials;
    this.otherGaps = otherGaps;
    offByVariable = SandboxSettings.offIn(System.getenv());
  }

  /** Processes that are running stay as they were started. */
  public void configure(SandboxSettings next) {
    settings = next;
    grants.configure(next);
  }

  public Grants grants() {
    return grants;
  }

  public boolean isOff() {
    return offByVariable.orElse(settings.off());
  }

  /** Returns what the last trial found, or with {@code again} tries every way anew. */
  public synchronized AvailableConfiners machine(boolean again) {
    if (machine == null || again) {
      try {
        machine =
            AvailableConfiners.examine(
                name -> Executables.pinned(name, searchPath), places.folder("tools"));
      } catch (IOException e) {
        throw ErrorCode.STORAGE_FAILED.because("The sandbox cannot be set up: %s", e.getMessage());
      }
    }
    return machine;
  }

  /** Where nothing worked, it tries again, so that installing bubblewrap needs no restart. */
  private Confiner confiner() {
    AvailableConfiners found = machine(false).best() != null ? machine(false) : machine(true);
    Confiner best = found.best();
    if (best == null) {
      throw ErrorCode.NO_SANDBOX.because(
          "Agents cannot be confined on this machine, because %s, and there is no other way. %sTo run them with all of your rights instead, set mode = \"off\" under [sandbox] in %s, and run `stayline reload`",
          String.valueOf(found.problem()),
          found.remedy() == null ? "" : "This mends it: `" + found.remedy() + "`. ",
          places.home().configFile());
    }
    return best;
  }

  @Override
  public Offer offer() {
    return isOff()
        ? new Offer(SandboxKind.OFF, List.of(OFF))
        : new Offer(
            confiner().kind(),
            Stream.concat(otherGaps.stream(), confiner().gaps().stream()).toList());
  }

  @Override
  public List<Grant> grantsOf(List<String> names, List<Grant> own) {
    return Stream.concat(
            grants.of(names).stream(), own.stream().filter(Grants::stillLeadsWhereItDid))
        .toList();
  }

  @Override
  public List<String> hiddenBackups() {
    try {
      return new KnownBackups(places.home())
          .placesToHide().stream()
              .filter(backup -> !isPrivate(backup))
              .map(Path::toString)
              .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  @Override
  public boolean isPrivate(Path realPath) {
    return places.contain(realPath);
  }

  @Override
  public Launch confine(Launch plain, SandboxSubject tenant, String processId) {
    String sessionId = tenant.sessionId();
    HookFolder hook = processes.hookOf(processId);
    try {
      Launch launch =
          sessionId == null ? plain : credentials.addTo(plain, hook, sessionId, processId);
      if (isOff()) {
        return launch;
      }
      LaunchPlan fitted = new LaunchPlan(launch, new Hook(hook.path()));
      Path standIn = machine(false).standInForBubblewrap();
      if (standIn != null) {
        KnownAgents.named(tenant.agent())
            .ifPresent(agent -> agent.useInPlaceOfBubblewrap(standIn, fitted));
      }
      launch = fitted.launch(true);
      WallPlan plan = new WallPlan(confiner(), places, launch.env());
      Stream.of(
              launch.command().stream(),
              launch.env().values().stream(),
              tenant.mcpServers().stream()
                  .flatMap(server ->
                      Stream.concat(
                          Stream.of(server.path("command")), server.path("args").valueStream()))
                  .map(word -> word.stringValue("")))
          .flatMap(words -> words)
          .forEach(plan::show);
      return launch.inside(
          complete(plan, tenant).signingNothing().finish().reaching(placesOf(sessionId, launch)));
    } catch (IOException e) {
      throw ErrorCode.AGENT_UNAVAILABLE.because("The agent's sandbox cannot be set up: %s", e);
    }
  }

  private WallPlan complete(WallPlan plan, SandboxSubject tenant) throws IOException {
    Path caches = places.folder("caches", Chain.hash(tenant.project()).substring(0, 12));
    Files.setLastModifiedTime(caches, FileTime.from(Instant.now()));
    String sessionId = tenant.sessionId();
    return plan.granting(tenant.grants())
        .workingIn(tenant.folder())
        .asAgent(tenant.agent(), settings.keptVariables(), caches)
        .guarding(tenant.guards())
        .withScratch(
            sessionId == null
                ? Files.createDirectories(caches.resolve("tmp"))
                : places.folder("tmp", sessionId),
            caches);
  }

  /** The gateway writes in a session's folder, so its agent must be unable to put a link there. */
  private Map<Path, Access> placesOf(@Nullable String sessionId, Launch launch) throws IOException {
    Map<Path, Access> open = new HashMap<>();
    if (sessionId != null) {
      Path own = places.home().path(HomeEntry.SESSIONS).resolve(sessionId);
      open.put(Files.createDirectories(own.resolve("attachments")), Access.READ);
    }
    String context = launch.env().get(Roster.CONTEXT_VARIABLE);
    if (context != null && sessionId != null) {
      open.put(Files.write(Path.of(context), new byte[0], CREATE, APPEND), Access.WRITE);
    }
    return open;
  }

  /** Confines an agent that has no session, in an empty folder. */
  public Launch confineAlone(Launch plain, @Nullable String agent, List<String> names) {
    try {
      Path folder = places.folder(PrivatePlaces.ALONE);
      return confine(
          new Launch(plain.command(), plain.env(), folder),
          new SandboxSubject(
              null,
              agent,
              folder,
              "agent " + names.getLast(),
              grants.of(names),
              List.of(),
              List.of()),
          "none");
    } catch (IOException e) {
      throw ErrorCode.AGENT_UNAVAILABLE.because("The agent's sandbox cannot be set up: %s", e);
    }
  }

  @Override
  public List<Guards.Finding> sweep(
      String processId, Guards guards, boolean atWork, boolean thorough) {
    return sweep(() -> processes.pidInsideSandbox(processId), guards, atWork, thorough);
  }

  /** Sweeps any sandbox, given the first process inside it. Blocks. */
  public List<Guards.Finding> sweep(
      Supplier<Optional<Long>> inside, Guards guards, boolean atWork, boolean thorough) {
    return guards.sweep(
        atWork,
        thorough,
        stale -> {
          Confiner best = machine(false).best();
          // With no process left in it, a sandbox needs no walls.
          return inside.get().map(pid -> best != null && best.cover(pid, stale)).orElse(true);
        });
  }

  /**
   * Returns the walls for git in a folder. Where nothing can confine it gets none, since then no
   * agent starts either.
   *
   * @param granted asked for only when a hook or a filter may run
   */
  public GitWalls forGitIn(PinnedFolder place, Supplier<List<Grant>> granted) {
    Path folder = Path.of(place.root());
    return new GitWalls(
        () -> {
          Confiner quickest = isOff() ? null : machine(false).quickest();
          return quickest == null
              ? Optional.empty()
              : Optional.of(
                  new WallPlan(quickest, places, Map.of("PATH", searchPath))
                      .reading(folder)
                      .withoutSecretVariables()
                      .finish());
        },
        () ->
            isOff() || machine(false).best() == null
                ? Optional.empty()
                : Optional.of(
                    complete(
                            new WallPlan(confiner(), places, Map.of("PATH", searchPath)),
                            new SandboxSubject(
                                null,
                                null,
                                folder,
                                place.origin(),
                                granted.get(),
                                List.of(),
                                List.of()))
                        .finish()));
  }

  /**
   * Deletes the temporary folders of sessions that are gone, and caches that are no longer used.
   */
  public void clearAway(Predicate<String> sessionExists) throws IOException {
    for (Path temporary : Trees.children(places.home().path(HomeEntry.SANDBOX).resolve("tmp"))) {
      if (!sessionExists.test(temporary.getFileName().toString())) {
        Trees.delete(temporary);
      }
    }
    Instant stale = Instant.now().minus(KEEP_UNUSED_CACHES);
    for (Path caches : Trees.children(places.home().path(HomeEntry.SANDBOX).resolve("caches"))) {
      if (Files.getLastModifiedTime(caches).toInstant().isBefore(stale)) {
        Trees.delete(caches);
      }
    }
  }
}
