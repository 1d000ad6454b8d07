package dev.stayline.feature.workspace;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.LocalFolders;
import dev.stayline.core.access.WorkspaceRoots;
import dev.stayline.core.agent.Agents;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.sandbox.Sandbox;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.core.session.Sessions;
import dev.stayline.core.session.state.Folders;
import dev.stayline.feature.workspace.review.ReviewHandlers;
import dev.stayline.feature.workspace.rewind.Forks;
import dev.stayline.feature.workspace.rewind.RewindHandlers;
import dev.stayline.feature.workspace.rewind.RewindOperations;
import dev.stayline.feature.workspace.worktree.WorktreeHandlers;
import dev.stayline.feature.workspace.worktree.WorktreeMaker;
import dev.stayline.feature.workspace.worktree.Worktrees;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.ReviewOperations;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorktreeOperations;

/**
 * Sessions' folders: their files, git, worktrees, reviews and transfers. Sessions record their
 * turns with it, so it is opened before the core.
 */
public final class WorkspaceFeature {
  public static final Declarations DECLARATIONS =
      Declarations.of(
              WorkspaceOperations.class,
              GitOperations.class,
              WorktreeOperations.class,
              ReviewOperations.class,
              RewindOperations.class,
              TransferOperations.class)
          .withSettings("workspace", WorkspaceSettings::read);

  private final WorkspaceSettings settings;
  private final Git git;
  private final WorkspaceRoots roots;
  private final Workspaces workspaces;
  private final Worktrees worktrees;
  private final SessionStorage storage;
  private final SessionFolders folders;

  public WorkspaceFeature(
      Config config, Home home, Git git, Store store, Jobs jobs, Sandbox sandbox, Agents agents) {
    this.git = git;
    settings = config.settings(WorkspaceSettings.class);
    roots = new WorkspaceRoots(settings.roots(), home.folder());
    workspaces =
        new Workspaces(
            store,
            roots,
            settings.readOnly(),
            Providers.keyFiles(config.models(), home),
            git,
            sandbox,
            agents);
    worktrees =
        new Worktrees(
            settings.worktreesOf(home), home.path(HomeEntry.WORKTREE_RECORDS), workspaces);
    storage = new SessionStorage(home, git, jobs);
    storage.sweep(store);
    folders = new SessionFolders(storage, workspaces, worktrees, jobs, config.limits());
  }

  public Folders folders() {
    return folders;
  }

  public LocalFolders places() {
    return workspaces;
  }

  public void install(Core core) {
    Home home = core.home();
    Catalogue catalogue = core.catalogue();
    Sessions sessions = core.sessions();
    FileWork work = new FileWork(workspaces, core.work(), core.journal());
    WorktreeMaker maker = new WorktreeMaker(worktrees, core.store());
    Jobs pumps =
        core.lifetime().own(new Jobs(core.limits().amount(Limit.TRANSFERS), 0, core.time()));
    core.lifetime().own(folders);
    core.feeds().onDeletion(folders::sessionDeleted);
    new WorkspaceHandlers(work, sessions).addTo(catalogue);
    new GitHandlers(work, sessions, new SessionDiffs(workspaces, storage)).addTo(catalogue);
    new ReviewHandlers(core, work).addTo(catalogue);
    WorktreeHandlers shipping = new WorktreeHandlers(core, work, worktrees, maker, roots, git);
    shipping.addTo(catalogue);
    var _ = core.work().jobs().run("worktrees", "the worktrees", null, shipping::recover);
    new TransferHandlers(
            work, new Uploads(home.path(HomeEntry.UPLOADS), core.limits()), pumps, core.devices())
        .addTo(catalogue);
    SessionStarter starter =
        new SessionStarter(
            sessions,
            roots,
            work,
            maker,
            new ChildSessions(core),
            core.store() instanceof SharedStore);
    new RewindHandlers(core, work, storage).addTo(catalogue);
    catalogue.add(RewindOperations.FORK, new Forks(core, starter, storage)::fork);
    catalogue.add(
        SessionOperations.CREATE,
        (in, call) ->
            starter
                .start(in, call)
                .thenApplyAsync(id -> SessionDetails.read(core.store(), id), core.readers()));
  }
}
