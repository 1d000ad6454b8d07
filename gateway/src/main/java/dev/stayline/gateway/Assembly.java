package dev.stayline.gateway;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.access.Device;
import dev.stayline.access.Devices;
import dev.stayline.access.Pairings;
import dev.stayline.binding.Bindings;
import dev.stayline.binding.Owners;
import dev.stayline.binding.Takeovers;
import dev.stayline.cluster.Cluster;
import dev.stayline.cluster.Tidings;
import dev.stayline.config.Config;
import dev.stayline.config.ConfigException;
import dev.stayline.config.ConfigFile;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.digest.Reports;
import dev.stayline.digest.Waits;
import dev.stayline.door.Doors;
import dev.stayline.door.http.Entrance;
import dev.stayline.feed.Feeds;
import dev.stayline.feed.History;
import dev.stayline.git.Git;
import dev.stayline.module.HostedModule;
import dev.stayline.module.Modules;
import dev.stayline.operation.AccessHandlers;
import dev.stayline.operation.AgentHandlers;
import dev.stayline.operation.Catalogue;
import dev.stayline.operation.ConnectionHandlers;
import dev.stayline.operation.DigestHandlers;
import dev.stayline.operation.Doctor;
import dev.stayline.operation.GatewayHandlers;
import dev.stayline.operation.HostHandlers;
import dev.stayline.operation.Meters;
import dev.stayline.operation.NotifyHandlers;
import dev.stayline.operation.Placement;
import dev.stayline.operation.PolicyHandlers;
import dev.stayline.operation.ProcessHandlers;
import dev.stayline.operation.Pruning;
import dev.stayline.operation.Revocations;
import dev.stayline.operation.Router;
import dev.stayline.operation.Routing;
import dev.stayline.operation.SearchHandlers;
import dev.stayline.operation.SessionHandlers;
import dev.stayline.operation.Switchboard;
import dev.stayline.policy.Policy;
import dev.stayline.policy.PrivatePaths;
import dev.stayline.process.Supervisor;
import dev.stayline.proof.Exports;
import dev.stayline.proof.TrustedKeys;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.None;
import dev.stayline.provider.Providers;
import dev.stayline.roster.Errands;
import dev.stayline.search.Indexer;
import dev.stayline.search.Search;
import dev.stayline.session.RawProcesses;
import dev.stayline.session.Sessions;
import dev.stayline.session.Surroundings;
import dev.stayline.session.Time;
import dev.stayline.store.GroupCommitJournal;
import dev.stayline.store.Journal;
import dev.stayline.store.SharedStore;
import dev.stayline.store.Store;
import dev.stayline.store.StoreException;
import dev.stayline.store.sqlite.Sqlite;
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
  private final @Nullable Front front;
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
  private final Switchboard board;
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
    front =
        options.serving() == null
            ? null
            : new Front(options.serving(), config.network(), options.home());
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
        parts.own(Storage.open(options.home(), front == null ? null : config.store(), config));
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
    journal = cluster == null ? writer : cluster.others().announcing(writer);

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
                config, options.home(), front, store, journal, devices, time, readers));
    sessions =
        new Sessions(
            new Surroundings(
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
        new Switchboard(
            feeds,
            bindings,
            new Takeovers(life.bootId(), () -> modules.generation() + models.providers().changes()),
            modules,
            limits,
            devices);
    rooms =
        new RoomServices(
            config,
            !options.roomsOnly() && front != null,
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
                    cluster, placement, readers, () -> requireNonNull(front).detourAddress()));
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
    parts.own(rooms).addTo(catalogue, front, feeds, files.work(), readers);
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
      bindings.onRelease(cluster.lines()::release);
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
    Owners owners = new Owners();
    feeds.onEnd(owners::forget);
    new ProcessHandlers(new RawProcesses(sessions), owners, store, supervisor, readers)
        .addTo(catalogue);
    new AgentHandlers(
            models.roster(),
            new Errands(models.roster(), supervisor),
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
            front != null ? front : Assembly::noLinks,
            board,
            store,
            readers)
        .addTo(catalogue);
    new NotifyHandlers(notices.notifier(), notices.push(), files.work()).addTo(catalogue);
    new Meters(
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
          requireNonNull(front),
          config.host(),
          options.home(),
          journal,
          new HostServices.Hearers(
              new Tidings(store, history, feeds, sessions),
              this::learn,
              rooms,
              keys,
              () -> life.stopRequested().complete(None.NONE)));
    }
    Path socket = home.socket("gateway");
    String url =
        front == null
            ? "unix:" + socket
            : front.open(
                doors,
                new Entrance(this::authenticate, readiness::require, false),
                journal,
                cookie,
                config.rooms().relayUrl());
    life.url().complete(url);
    notices.notifier().start();
    if (front != null) {
      Runnable reload = front::reloadCertificate;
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
    return front == null ? List.of() : List.of(front.check());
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
