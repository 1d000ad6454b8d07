package dev.stayline.gateway;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.access.Devices;
import dev.stayline.access.Roots;
import dev.stayline.config.Config;
import dev.stayline.config.Limit;
import dev.stayline.config.Limits;
import dev.stayline.git.Git;
import dev.stayline.operation.Catalogue;
import dev.stayline.operation.FileWork;
import dev.stayline.operation.GitHandlers;
import dev.stayline.operation.SessionStarter;
import dev.stayline.operation.TransferHandlers;
import dev.stayline.operation.WorkspaceHandlers;
import dev.stayline.protocol.Home;
import dev.stayline.provider.Providers;
import dev.stayline.session.Sessions;
import dev.stayline.session.Time;
import dev.stayline.store.Journal;
import dev.stayline.store.Store;
import dev.stayline.transfer.Uploads;
import dev.stayline.workspace.Jobs;
import dev.stayline.workspace.SessionFolders;
import dev.stayline.workspace.Workspaces;
import dev.stayline.workspace.Worktrees;
import java.nio.file.Path;

/**
 * All that works on sessions' folders, put together.
 *
 * @param pumps the threads of transfers
 */
record FileServices(
    Roots roots,
    FileWork work,
    SessionFolders folders,
    Worktrees worktrees,
    Uploads uploads,
    Jobs pumps)
    implements AutoCloseable {
  /** As many as a connection may have in flight by default. */
  private static final int WAITING_JOBS = 256;

  static FileServices open(
      Config config, Path home, Git git, Store store, Journal journal, Time time) {
    Limits limits = config.limits();
    Config.Folders settings = config.folders();
    Roots roots = new Roots(settings.roots(), home);
    Workspaces workspaces =
        new Workspaces(
            store, roots, settings.readOnly(), Providers.keyFiles(config.models(), home), git);
    Jobs jobs = new Jobs(limits.amount(Limit.FILE_JOBS), WAITING_JOBS, time);
    SessionFolders folders =
        new SessionFolders(new Home(home).sessions(), workspaces, git, jobs, limits);
    folders.sweep(store);
    return new FileServices(
        roots,
        new FileWork(workspaces, jobs, journal, limits),
        folders,
        new Worktrees(
            requireNonNullElse(settings.worktrees(), home.resolve("worktrees")), git, store, roots),
        new Uploads(home.resolve("uploads"), limits),
        new Jobs(limits.amount(Limit.TRANSFERS), 0, time));
  }

  void addTo(Catalogue catalogue, Sessions sessions, Devices devices) {
    new WorkspaceHandlers(work, sessions).addTo(catalogue);
    new GitHandlers(work, sessions, folders, worktrees).addTo(catalogue);
    new TransferHandlers(work, uploads, pumps, devices).addTo(catalogue);
  }

  SessionStarter starter(Sessions sessions, boolean amongHosts) {
    return new SessionStarter(sessions, roots, work, worktrees, amongHosts);
  }

  @Override
  public void close() throws InterruptedException {
    pumps.close();
    work.jobs().close();
  }
}
