package dev.stayline.boot;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Lifetime;
import dev.stayline.core.OtherHosts;
import dev.stayline.core.Reporting;
import dev.stayline.core.Revocations;
import dev.stayline.core.access.AgentCredentials;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.Pairings;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.core.connection.Reconnections;
import dev.stayline.core.connection.SessionPresence;
import dev.stayline.core.feed.Feeds;
import dev.stayline.core.feed.History;
import dev.stayline.core.policy.Policy;
import dev.stayline.core.policy.PrivatePaths;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.ProviderWriter;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.sandbox.Grants;
import dev.stayline.core.sandbox.PrivatePlaces;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.core.session.Sessions;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.state.StartQueue;
import dev.stayline.core.terminal.Terminals;
import dev.stayline.feature.cluster.ClusterMember;
import dev.stayline.feature.history.SearchIndex;
import dev.stayline.feature.workspace.WorkspaceFeature;
import dev.stayline.feature.workspace.WorkspaceSettings;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.shell.ShellParser;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.sqlite.SqliteStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A gateway's core, with the parts beneath it that only starting and {@link Features} need. The
 * order in which {@link #of} makes them is the reverse of the order of closing.
 *
 * @param endpoint null for a private gateway, which has its Unix socket alone
 */
record Assembly(
    Gateway.Options options,
    Core core,
    LockedHome home,
    @Nullable PublicEndpoint endpoint,
    SearchIndex index,
    GroupCommitJournal writer,
    WorkspaceFeature workspace,
    Logs logs,
    Reloader reloader) {

  private static final int READERS = 4;

  private static final String NO_AUTH =
      "The gateway runs with --no-auth, so an agent that calls its port is an owner, and can undo all of this.";

  /** As many as a connection may have in flight by default. */
  private static final int WAITING_JOBS = 256;

  static Assembly of(Gateway.Options options, Lifetime life) throws IOException, ConfigException {
    Home home = options.home();
    LockedHome owned = life.own(LockedHome.take(home));
    Config config = Features.readConfig(options.configFile());
    Limits limits = config.limits();
    PublicEndpoint endpoint =
        options.serving() == null
            ? null
            : new PublicEndpoint(options.serving(), config.network(), home);
    Providers providers = new Providers(config.models(), home, System.getenv());
    BridgeAccess bridgeAccess = new BridgeAccess(home);
    Roster roster = options.roster(config, providers, bridgeAccess);
    if (options.roomsOnly() && config.store() != null) {
      throw new ConfigException(
          "A room service keeps its own store. Give it a home with no url under [store]");
    }

    Path scratch = owned.scratch();
    Storage.unpackLibrariesInto(scratch);
    ShellParser.unpackInto(scratch);
    // A private gateway reads the user's configuration, but is no host.
    Storage storage =
        life.own(Storage.open(home, endpoint == null ? null : config.store(), config));
    Store store = storage.store();
    owned.upgrade();
    Logs logs = life.own(new Logs(home, config.log(), limits));
    Recovery recovery = life.own(new Recovery(home, storage.store()));
    recovery.prepare(owned, storage.index());
    Reporting reporting = new Reporting();
    reporting.addChecks(() -> new LossWarning(storage.store()).check().stream());
    Executor readers = life.pool("reader", READERS);
    // Closed after the journal, so that the lease outlasts the last commit.
    ClusterMember member =
        store instanceof SharedStore shared
            ? life.own(new ClusterMember(shared, limits, storage.key(), readers))
            : null;
    if (store instanceof SqliteStore file) {
      life.own(file::shrink);
    }
    GroupCommitJournal writer = life.own(new GroupCommitJournal(store));
    Journal journal = member == null ? writer : member.cluster().calls().announcing(writer);
    ProviderWriter secretSharing = new ProviderWriter(providers, store, writer);
    secretSharing.start();

    Supervisor supervisor =
        life.own(new Supervisor(owned.spools(), limits.amount(Limit.UNREAD_OUTPUT)));
    supervisor.limitTo(limits.amount(Limit.RUNNING_AGENTS));
    ScheduledExecutorService timer = ThreadHealth.timer("timer");
    life.own(timer::shutdownNow);
    Time time = Time.system(timer, options.clock());
    // Closed after the sessions' threads, so that a snapshot which the close cuts short is taken
    // again and not recorded as failed.
    Jobs jobs = life.own(new Jobs(limits.amount(Limit.FILE_JOBS), WAITING_JOBS, time));
    Git git = new Git(options.searchPath(), scratch).withEnvironment(providers.blanks());
    AgentCredentials credentials = new AgentCredentials(home, store, supervisor);
    Sandbox sandbox =
        new Sandbox(
            new PrivatePlaces(home, privatePlaces(options, config)),
            options.searchPath(),
            new Grants(store, journal),
            supervisor,
            credentials,
            endpoint == null || endpoint.serving.noAuthReason() == null
                ? List.of()
                : List.of(NO_AUTH));
    sandbox.configure(config.sandbox());
    WorkspaceFeature workspace =
        new WorkspaceFeature(config, home, git, store, jobs, sandbox, roster);
    // More than the cores, because sessions also wait briefly on their spools.
    Executor workers =
        life.pool("session", Math.max(4, Runtime.getRuntime().availableProcessors()));

    Devices devices = new Devices(store, journal, InstantSource.system());
    Pairings pairings = new Pairings(store, journal, devices, limits);
    Policy policy =
        new Policy(
            config.rules(),
            store,
            journal,
            devices::revoked,
            PrivatePaths.of(
                home,
                config.settings(WorkspaceSettings.class).worktreesOf(home),
                privatePlaces(options, config)));
    History history = new History(store);
    Feeds feeds = new Feeds(history, readers);
    Sessions sessions =
        new Sessions(
            new SessionEnvironment(
                time,
                Ids::next,
                limits,
                config.prices(),
                roster,
                policy,
                storage.key(),
                store,
                feeds.watching(journal),
                supervisor,
                new StartQueue(supervisor, store, time),
                sandbox,
                workspace.folders(),
                feeds,
                workers));
    OpenConnections connections =
        new OpenConnections(
            feeds,
            new SessionPresence(time),
            new Reconnections(life.bootId(), reporting::generation),
            limits,
            devices);
    Core core =
        new Core(
            home,
            config,
            life,
            reporting,
            store,
            journal,
            readers,
            new BlockingWork(jobs, limits),
            timer,
            time,
            storage.key(),
            new TrustedKeys(home, storage.key().publicKey()),
            member == null ? OtherHosts.NONE : member,
            devices,
            pairings,
            new Revocations(devices, pairings, policy, sessions, store, readers),
            policy,
            providers,
            secretSharing,
            bridgeAccess,
            roster,
            supervisor,
            sandbox,
            credentials,
            history,
            feeds,
            sessions,
            life.own(new Terminals(home, options.searchPath(), limits, sandbox, sessions)),
            connections,
            new Catalogue(connections));
    feeds.onDeletion(devices::sessionDeleted);
    feeds.onDeletion(credentials.lineage()::forget);
    feeds.onEnd(connections.presence::sessionEnded);
    devices.onEnd(connections::expel);
    core.every(1, devices::sweep);
    core.every(1, core.revocations()::retry);
    if (member != null) {
      member.connectTo(core);
    }
    Reloader reloader =
        new Reloader(options.configFile(), config, roster, policy, sandbox, supervisor);
    return new Assembly(
        options, core, owned, endpoint, storage.index(), writer, workspace, logs, reloader);
  }

  /** Says how the network doors are protected, if there are any. */
  List<Check> exposure() {
    return endpoint == null ? List.of() : List.of(endpoint.check());
  }

  /** A private gateway has a home of its own, and reads the configuration in the user's. */
  private static List<Path> privatePlaces(Gateway.Options options, Config config) {
    List<Path> others = new ArrayList<>(Providers.keyFiles(config.models(), options.home()));
    others.add(options.home().folder());
    others.add(options.configFile());
    others.add(requireNonNull(options.configFile().toAbsolutePath().getParent()));
    Stream.concat(
            Stream.of(config.network()),
            Stream.ofNullable(options.serving()).map(NetworkFlags::flags))
        .flatMap(network -> Stream.ofNullable(network.certificate()))
        .forEach(certificate -> others.add(certificate.key()));
    return others.stream().map(Path::toAbsolutePath).toList();
  }
}
