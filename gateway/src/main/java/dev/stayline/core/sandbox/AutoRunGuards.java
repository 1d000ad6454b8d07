package dev.stayline.core.sandbox;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.Trees;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.ground.sandbox.Repositories.Checkout;
import dev.stayline.ground.sandbox.Walls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Guards what would run outside the sandbox without anybody asking for that. Blocks. */
public final class AutoRunGuards {
  /** With a {@code HEAD}, git could take the folder itself for a repository. */
  private static final List<String> IN_A_PROJECT =
      Secrets.words(
          """
          .vscode .idea .zed .cursor .windsurf .envrc HEAD
          .claude .codex .gemini .qwen .opencode .mcp.json opencode.json opencode.jsonc
          .github/hooks .github/copilot .github/extensions .github/mcp.json
          """);

  /** All the other dotfiles there are guarded too, but only if they exist. */
  private static final List<String> IN_THE_HOME =
      Secrets.words(
          """
          .bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin
          .zlogout .xprofile .xsessionrc .pam_environment .gitconfig .npmrc .vimrc .vim .emacs .emacs.d .tmux.conf
          .config .local bin Library
          """);

  private static final int MAX_REPOSITORIES = 12;

  private AutoRunGuards() {}

  /** Says whether a path has a name that is guarded even where nothing has it yet. */
  public static boolean isGuardedName(Path path) {
    return IN_A_PROJECT.stream().anyMatch(path::endsWith)
        || path.toString().matches(".*(\\.(jsonc?|toml|md)|/\\.env|/\\.git/.*)");
  }

  /** Guards the settings and repositories in a folder that is writable. */
  static void guardIn(Path folder, Walls walls) throws IOException {
    Path home = walls.userHome();
    if (home.startsWith(folder)) {
      IN_THE_HOME.forEach(name -> walls.guard(home.resolve(name)));
      Trees.children(home).stream()
          .filter(entry -> entry.getFileName().toString().startsWith("."))
          .forEach(walls::guard);
    }
    IN_A_PROJECT.forEach(name -> walls.guard(folder.resolve(name)));
    Path dotGit = folder.resolve(".git");
    if (Files.exists(dotGit, NOFOLLOW_LINKS) && !Files.isDirectory(dotGit, NOFOLLOW_LINKS)) {
      walls.guard(dotGit);
    }
    List<Checkout> checkouts = Repositories.within(folder);
    for (Checkout checkout : checkouts) {
      // Each takes several mounts. Past that, a whole git folder takes one.
      if (checkouts.size() > MAX_REPOSITORIES && !checkout.top().equals(folder)) {
        walls.guard(checkout.top().resolve(".git"));
      } else {
        guardRepository(checkout, walls);
      }
    }
  }

  /** Leaves what {@code git commit} and its like need, and guards what could name a program. */
  static void guardRepository(Checkout checkout, Walls walls) throws IOException {
    Path common = checkout.common();
    if (!checkout.own().equals(checkout.top().resolve(".git"))) {
      walls.guard(checkout.top().resolve(".git"));
    }
    if (walls.accessTo(common) != Access.WRITE) {
      return;
    }
    guardGitFolder(common, checkout.top(), walls);
    // Other worktrees' folders, also those that are yet to be made.
    var _ = common.resolve("worktrees").toFile().mkdir();
    walls.guard(common.resolve("worktrees"));
    if (!checkout.own().equals(common)) {
      walls.setExactly(checkout.own(), Access.WRITE);
      Stream.of("commondir", "gitdir", "config.worktree")
          .forEach(name -> walls.guard(checkout.own().resolve(name)));
    }
    for (Path folder : Stream.of(common, checkout.own()).distinct().toList()) {
      guardSubmodules(folder.resolve("modules"), walls);
    }
  }

  private static void guardGitFolder(Path git, Path top, Walls walls) {
    var _ = git.resolve("hooks").toFile().mkdir();
    Stream.of("config", "config.worktree", "commondir", "hooks")
        .forEach(name -> walls.guard(git.resolve(name)));
    String config = Repositories.textOf(git.resolve("config"));
    String usersOwn = Repositories.textOf(walls.userHome().resolve(".gitconfig"));
    Stream.concat(
            // Husky's scripts in .husky/_ run those in the folder above.
            Repositories.pathIn(config + "\n" + usersOwn, "hookspath\\s*=", top)
                .map(hooks -> hooks.endsWith("_") ? requireNonNull(hooks.getParent()) : hooks),
            Repositories.pathIn(config, "path\\s*=", git))
        .filter(path -> !top.startsWith(path))
        .forEach(walls::guard);
  }

  private static void guardSubmodules(Path modules, Walls walls) throws IOException {
    if (!Files.isDirectory(modules, NOFOLLOW_LINKS)) {
      return;
    }
    List<Path> all = Trees.children(modules);
    if (all.size() > MAX_REPOSITORIES) {
      walls.guard(modules);
      return;
    }
    for (Path each : all) {
      boolean isGitFolder =
          Files.isDirectory(each, NOFOLLOW_LINKS) && Files.exists(each.resolve("HEAD"));
      if (isGitFolder) {
        guardGitFolder(each, each, walls);
      }
      // A submodule's name may have slashes.
      guardSubmodules(isGitFolder ? each.resolve("modules") : each, walls);
    }
  }
}
