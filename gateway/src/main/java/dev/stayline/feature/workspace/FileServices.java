package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.access.Devices;
import dev.stayline.core.access.Roots;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.session.Sessions;
import dev.stayline.feature.conversation.SessionStarter;
import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Home;
import java.nio.file.Path;

/**
 * All that works on sessions' folders, put together.
 *
 * @param pumps the threads of transfers
 */
public record FileServices(
    Roots roots,
    FileWork work,
    SessionFolders folders,
    Worktrees worktrees,
    Uploads uploads,
    Jobs pumps)
    implements AutoCloseable {
  /** As many as a connection may have in flight by default. */
  private static final int WAITING_JOBS = 256;

  public static FileServices open(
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

  public void addTo(Catalogue catalogue, Sessions sessions, Devices devices) {
    new WorkspaceHandlers(work, sessions).addTo(catalogue);
    new GitHandlers(work, sessions, folders, worktrees).addTo(catalogue);
    new TransferHandlers(work, uploads, pumps, devices).addTo(catalogue);
  }

  public SessionStarter starter(Sessions sessions, boolean amongHosts) {
    return new SessionStarter(sessions, roots, work, worktrees, amongHosts);
  }

  @Override
  public void close() throws InterruptedException {
    pumps.close();
    work.jobs().close();
  }
}
