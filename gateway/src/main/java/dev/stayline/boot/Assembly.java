package dev.stayline.boot;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Device;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.Pairings;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.agent.AgentProbes;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.catalogue.Routing;
import dev.stayline.core.connection.Bindings;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.core.connection.Takeovers;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.feed.History;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.policy.PrivatePaths;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.session.RawProcesses;
import dev.stayline.core.session.SessionEnvironment;
import dev.stayline.core.session.Sessions;
import dev.stayline.door.Doors;
import dev.stayline.door.http.PortAccess;
import dev.stayline.feature.admin.Doctor;
import dev.stayline.feature.admin.GatewayHandlers;
import dev.stayline.feature.admin.MetricsHandler;
import dev.stayline.feature.admin.Pruning;
import dev.stayline.feature.cluster.Cluster;
import dev.stayline.feature.cluster.HostHandlers;
import dev.stayline.feature.cluster.Placement;
import dev.stayline.feature.cluster.RemoteChanges;
import dev.stayline.feature.cluster.Router;
import dev.stayline.feature.conversation.AgentHandlers;
import dev.stayline.feature.conversation.ConnectionHandlers;
import dev.stayline.feature.conversation.PolicyHandlers;
import dev.stayline.feature.conversation.SessionHandlers;
import dev.stayline.feature.device.AccessHandlers;
import dev.stayline.feature.device.Revocations;
import dev.stayline.feature.history.DigestHandlers;
import dev.stayline.feature.history.Exports;
import dev.stayline.feature.history.Indexer;
import dev.stayline.feature.history.Reports;
import dev.stayline.feature.history.Search;
import dev.stayline.feature.history.SearchHandlers;
import dev.stayline.feature.history.Waits;
import dev.stayline.feature.module.HostedModule;
import dev.stayline.feature.module.Modules;
import dev.stayline.feature.notify.NotifyHandlers;
import dev.stayline.feature.rawprocess.ProcessHandlers;
import dev.stayline.feature.rawprocess.ProcessOwners;
import dev.stayline.feature.workspace.FileServices;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.ConfigFile;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.sqlite.Sqlite;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts a gateway together: the constructor makes its parts from the ground up, and {@link #open}
 * gives them their operations and doors. The order of {@link Parts#own} is the reverse of the order
 * of closing.
 */
final class Assembly {

  private static final int READERS = 4;
  private static final Set<String> OF_A_ROOM_SERVICE =
      Set.of(
          "gateway",
          "connection",
          "token",
          "pairing",
          "device",
          "audit",
          "room",
          "receipt",
          "relay");

  private final Gateway.Options options;
  private final GatewayHandlers.Life life;
  private final Parts parts;
  private final OwnedHome home;
  private final Config config;
  private final @Nullable PublicEndpoint endpoint;
  private final ModelServices models;
  private final Storage storage;
  private final Store store;
  private final Recovery recovery;
  private final Logs logs;
  private final TrustedKeys keys;
  private final GroupCommitJournal writer;
  private final Journal journal;
  private final Executor readers;
  private final @Nullable HostServices hosts;
  private final @Nullable Cluster cluster;
  private final Supervisor supervisor;
  private final ScheduledExecutorService timer;
  private final Time time;
  private final FileServices files;
  private final Devices devices;
  private final Pairings pairings;
  private final Policy policy;
  private final History history;
  private final Feeds feeds;
  private final Indexer indexer;
  private final Sessions sessions;
  private final Revocations revocations;
  private final Modules modules;
  private final Bindings bindings;
  private final OpenConnections board;
  private final RoomServices rooms;
  private final NoticeServices notices;
  private final Reloader reloader;
  private final Readiness readiness;

  Assembly(Gateway.Options options, GatewayHandlers.Life life, Parts parts)
      throws IOException, ConfigException {
    this.options = options;
    this.life = life;
    this.parts = parts;
    home = parts.own(OwnedHome.take(options.home()));
    config = ConfigFile.read(options.configFile());
    Limits limits = config.limits();
    endpoint =
        options.serving() == null
            ? null
            : new PublicEndpoint(options.serving(), config.network(), options.home());
    models = parts.own(new ModelServices(options, config));
    Map<String, String> noKeys = models.providers().blanks();
    if (options.roomsOnly() && config.store() != null) {
      throw new ConfigException(
          "A room service keeps its own store. Give it a home with no url under [store]");
    }

    Path scratch = home.scratch();
    Sqlite.unpackDriverInto(scratch);
    // A private gateway reads the user's configuration, but is no host.
    storage =
        parts.own(Storage.open(options.home(), endpoint == null ? null : config.store(), config));
    store = storage.store();
    OwnedHome.markFormat(options.home());
    logs = parts.own(new Logs(options.home(), config.log(), limits));
    recovery = parts.own(new Recovery(options.home(), storage.store()));
    recovery.prepare(home, storage.index());
    keys = new TrustedKeys(options.home(), storage.key().publicKey());
    readers = parts.pool("reader", READERS);
    // Closed after the journal, so that the lease outlasts the last commit.
    hosts =
        store instanceof SharedStore shared
            ? parts.own(new HostServices(shared, limits, storage.key(), readers))
            : null;
    cluster = hosts == null ? null : hosts.cluster();
    writer = parts.own(new GroupCommitJournal(store));
    journal = cluster == null ? writer : cluster.calls().announcing(writer);

    supervisor = parts.own(new Supervisor(home.spools(), limits.amount(Limit.UNREAD_OUTPUT)));
    supervisor.limitTo(limits.amount(Limit.RUNNING_AGENTS));
    timer = parts.timer();
    time = Time.system(timer);
    // Closed after the sessions' threads, so that a survey which the close cuts short is made again
    // and not recorded as failed.
    files =
        parts.own(
            FileServices.open(
                config,
                options.home().folder(),
                new Git(options.searchPath(), scratch).withEnvironment(noKeys),
                store,
                journal,
                time));
    // More than the cores, because sessions also wait briefly on their spools.
    Executor workers =
        parts.pool("session", Math.max(4, Runtime.getRuntime().availableProcessors()));

    devices = new Devices(store, journal, InstantSource.system());
    pairings = new Pairings(store, journal, devices, limits);
    policy = new Policy(config.rules(), store, journal, devices::revoked, privatePaths());
    history = new History(store);
    feeds = new Feeds(history, readers);
    indexer = parts.own(new Indexer(store, history, storage.index()));
    notices =
        parts.own(
            NoticeServices.open(
                config, options.home(), endpoint, store, journal, devices, time, readers));
    sessions =
        new Sessions(
            new SessionEnvironment(
                time,
                Ids::next,
                limits,
                models.roster(),
                policy,
                storage.key(),
                store,
                notices.notifier().watching(journal),
                supervisor,
                files.folders(),
                feeds,
                workers));
    revocations = new Revocations(devices, pairings, policy, sessions, store, readers);
    modules = new Modules(config.modules().stream().map(module -> module.over(noKeys)).toList());
    bindings = new Bindings(time);
    board =
        new OpenConnections(
            feeds,
            bindings,
            new Takeovers(life.bootId(), () -> modules.generation() + models.providers().changes()),
            modules,
            limits,
            devices);
    rooms =
        new RoomServices(
            config,
            !options.roomsOnly() && endpoint != null,
            store,
            journal,
            devices,
            storage.key(),
            keys);
    reloader = new Reloader(options.configFile(), config, models.roster(), policy, supervisor);
    readiness =
        new Readiness(
            life.stopping()::get,
            writer,
            cluster == null ? null : cluster.hosts(),
            () -> CompletableFuture.runAsync(this::learn, readers));
  }

  /** A private gateway has a home of its own, and reads the configuration in the user's. */
  private PrivatePaths privatePaths() {
    Path folder = options.home().folder();
    List<Path> others = new ArrayList<>(Providers.keyFiles(config.models(), folder));
    others.add(options.configFile());
    others.add(requireNonNull(options.configFile().toAbsolutePath().getParent()));
    Stream.concat(
            Stream.of(config.network()), Stream.ofNullable(options.serving()).map(Serving::flags))
        .flatMap(network -> Stream.ofNullable(network.certificate()))
        .forEach(certificate -> others.add(certificate.key()));
    return PrivatePaths.of(
        options.home(),
        requireNonNullElse(config.folders().worktrees(), folder.resolve("worktrees")),
        others);
  }

  void open() throws IOException {
    connectParts();
    Placement placement =
        new Placement(
            cluster,
            models.roster(),
            files.work().workspaces(),
            supervisor,
            config.limits(),
            readers);
    Catalogue catalogue =
        new Catalogue(
            board,
            cluster == null
                ? Routing.HERE
                : new Router(
                    cluster, placement, readers, () -> requireNonNull(endpoint).detourAddress()));
    addSessionOperations(catalogue);
    addGatewayOperations(catalogue);
    new HostHandlers(cluster, placement, sessions, files.work(), store, journal, readers)
        .addTo(catalogue);
    Doors doors =
        parts.own(
            new Doors(
                catalogue,
                models.roster(),
                rooms.media(),
                config.limits(),
                readers,
                life.stopping()::get));
    // Closed before the doors, so that members are told why.
    parts.own(rooms).addTo(catalogue, endpoint, feeds, files.work(), readers);
    parts.own(
        models.addTo(catalogue, doors, sessions, bindings, feeds, files.work(), time, cluster));
    if (options.roomsOnly()) {
      catalogue.keepOnly(OF_A_ROOM_SERVICE);
    } else {
      // First, so that the gateway's rules can answer what agents asked while it was away.
      await(policy.dropRevokedRules(readers), Duration.ofSeconds(10));
      sessions.reconcile();
      await(revocations.clear(), Duration.ofSeconds(1));
    }
    listen(doors);
  }

  private void connectParts() {
    feeds.onAppend(indexer::changed);
    feeds.onDeletion(indexer::changed);
    feeds.onDeletion(files.folders()::sessionDeleted);
    feeds.onDeletion(devices::sessionDeleted);
    feeds.onEnd(bindings::sessionEnded);
    feeds.onChange(notices.notifier()::changed);
    devices.onEnd((deviceId, why) -> {
      board.expel(deviceId, why);
      rooms.sweep();
    });
    if (cluster != null) {
      feeds.runOnHost(cluster.hosts().self().name());
      bindings.onRelease(cluster.connections()::release);
    }
    every(1, rooms::sweep);
    every(1, devices::sweep);
    every(1, revocations::retry);
    every(1, readiness::recover);
  }

  private void every(int seconds, Runnable task) {
    var _ = timer.scheduleWithFixedDelay(task, seconds, seconds, TimeUnit.SECONDS);
  }

  private void addSessionOperations(Catalogue catalogue) {
    new SessionHandlers(
            sessions,
            files.starter(sessions, cluster != null),
            store,
            history,
            new Exports(store, history, devices, storage.key()),
            notices.notifier(),
            readers)
        .addTo(catalogue);
    files.addTo(catalogue, sessions, devices);
    new SearchHandlers(new Search(indexer, storage.index(), store), files.work()).addTo(catalogue);
    new PolicyHandlers(policy, sessions, store, readers).addTo(catalogue);
    new ConnectionHandlers(board, store, journal, history, readers).addTo(catalogue);
    ProcessOwners owners = new ProcessOwners();
    feeds.onEnd(owners::forget);
    new ProcessHandlers(new RawProcesses(sessions), owners, store, supervisor, readers)
        .addTo(catalogue);
    new AgentHandlers(
            models.roster(),
            new AgentProbes(models.roster(), supervisor),
            sessions,
            store,
            journal,
            readers)
        .addTo(catalogue);
    Reports reports = new Reports(store, history);
    Waits waits = new Waits(reports, time, readers);
    feeds.onAppend(waits::changed);
    feeds.onDeletion(waits::changed);
    new DigestHandlers(reports, waits, readers).addTo(catalogue);
    new Pruning(cluster, sessions, store, files.work()).addTo(catalogue);
  }

  private void addGatewayOperations(Catalogue catalogue) {
    Doctor doctor =
        new Doctor(
            options.home(),
            options.searchPath(),
            store,
            journal,
            models.roster(),
            modules,
            models.providers(),
            () ->
                Stream.of(
                        recovery.check().stream(),
                        exposure().stream(),
                        Stream.ofNullable(hosts).map(HostServices::check))
                    .flatMap(Function.identity())
                    .toList());
    new GatewayHandlers(
            life, sessions, keys, doctor, this::runningAgents, reloader::reload, readers)
        .addTo(catalogue);
    new AccessHandlers(
            devices,
            pairings,
            revocations,
            endpoint != null ? endpoint : Assembly::noLinks,
            board,
            store,
            readers)
        .addTo(catalogue);
    new NotifyHandlers(notices.notifier(), notices.push(), files.work()).addTo(catalogue);
    new MetricsHandler(
            catalogue,
            board,
            writer,
            store,
            supervisor,
            cluster,
            readiness::require,
            options.home())
        .addTo(files.work());
  }

  private static Function<String, AccessLink> noLinks(AccessLink.Purpose purpose) {
    throw ErrorCode.NOT_AVAILABLE.because(
        "A private gateway has no address for a %s link to lead to",
        purpose.name().toLowerCase(Locale.ROOT));
  }

  private void listen(Doors doors) throws IOException {
    String cookie = "stayline-" + storage.key().publicKey().hex().substring(0, 8);
    if (hosts == null) {
      rooms.keep();
    } else {
      cookie = hosts.agreeOnCookie(cookie);
      hosts.agreeOn(notices.vapid());
      hosts.join(
          doors,
          requireNonNull(endpoint),
          config.host(),
          options.home(),
          journal,
          new HostServices.Hearers(
              new RemoteChanges(store, history, feeds, sessions),
              this::learn,
              rooms,
              keys,
              () -> life.stopRequested().complete(None.NONE)));
    }
    Path socket = home.socket("gateway");
    String url =
        endpoint == null
            ? "unix:" + socket
            : endpoint.open(
                doors,
                new PortAccess(this::authenticate, readiness::require, false),
                journal,
                cookie,
                config.rooms().relayUrl());
    life.url().complete(url);
    notices.notifier().start();
    if (endpoint != null) {
      Runnable reload = endpoint::reloadCertificate;
      every(2, () -> readers.execute(reload));
    }
    doors.listen(socket);
    parts.own(modules);
    for (HostedModule module : options.roomsOnly() ? List.<HostedModule>of() : modules.all()) {
      Path itsSocket = home.socket("module-" + module.name());
      doors.listen(itsSocket, module);
      modules.start(module, options.home().folder(), itsSocket);
    }
    home.announce(new Home.Address(ProcessHandle.current().pid(), url, socket.toString()));
    logs.note(
        "Stayline %s is listening on %s, with %d agents running"
            .formatted(Release.VERSION, url, runningAgents()));
  }

  private void learn() {
    devices.learn(store);
    pairings.learn(store);
    policy.learn();
    await(revocations.clear(), Duration.ofSeconds(1));
  }

  /**
   * Waits so that callers see the result, but lets no slow or broken session hold the gateway up.
   */
  private static void await(CompletableFuture<None> work, Duration patience) {
    var _ =
        work.exceptionally(_ -> None.NONE)
            .completeOnTimeout(None.NONE, patience.toMillis(), TimeUnit.MILLISECONDS)
            .join();
  }

  /**
   * A client gives up a token that is called wrong, so only a host that knows them all says that.
   */
  private Optional<Device> authenticate(String token) {
    Optional<Device> device = devices.authenticate(token);
    if (device.isEmpty() && cluster != null) {
      cluster.hosts().requireFresh();
    }
    return device;
  }

  List<Check> exposure() {
    return endpoint == null ? List.of() : List.of(endpoint.check());
  }

  Reloader reloader() {
    return reloader;
  }

  /** Counts the spools if the store is away. Blocks. */
  int runningAgents() {
    try {
      return (int) store.activeSessions().stream().filter(row -> row.processId() != null).count();
    } catch (StoreException away) {
      return supervisor.running();
    }
  }
}
