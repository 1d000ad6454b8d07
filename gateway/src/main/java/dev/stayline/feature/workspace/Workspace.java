package dev.stayline.feature.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.disk.FileHandle;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.git.snapshot.RecordedIgnores;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.GitStatus;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceInfo;
import dev.stayline.protocol.text.Excerpt;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pinned folder, held for one operation of one device. Paths are walked a name at a time from the
 * held root, and links are followed here and never by the system, so nothing that is swapped
 * meanwhile leads outside. Every method blocks.
 */
public final class Workspace implements Closeable {
  private static final int MAX_LINKS = 40;
  private static final int MAX_PATH = 4096;

  private final PinnedFolder place;
  private final FileHandle root;
  private final Restrictions restrictions;
  private final Git git;

  /**
   * What is closed within a workspace.
   *
   * @param role only an owner may enter {@code .git} and the gateway's home, which hold secrets and
   *     commands. An observer does not see {@link PrivateFiles} either
   * @param home its real path
   * @param readOnly the real paths of folders in which nothing is written
   * @param keyFiles the real paths of files that hold providers' keys, which are closed to owners
   *     too
   */
  record Restrictions(Role role, Path home, List<Path> readOnly, List<Path> keyFiles) {}

  Workspace(PinnedFolder place, Restrictions restrictions, Git git) throws IOException {
    this.place = place;
    this.restrictions = restrictions;
    this.git = git;
    this.root = place.hold();
  }

  public String root() {
    return place.root();
  }

  WorkspaceInfo describe(@Nullable String id) {
    return new WorkspaceInfo(
        id, place.root(), isReadOnly(""), place.isInRepository(), place.source());
  }

  private boolean isReadOnly(String relative) {
    return place.readOnly()
        || restrictions.readOnly().stream().anyMatch(Path.of(place.root(), relative)::startsWith);
  }

  public void requireWritable(String relative) {
    if (isReadOnly(relative)) {
      throw ErrorCode.READ_ONLY.because("%s is read-only", Path.of(place.root(), relative));
    }
  }

  public Repository repository() throws IOException, InterruptedException {
    Path top = Path.of(place.root());
    return Repository.of(
        gitIn(root),
        Stream.concat(Stream.of(restrictions.home()), restrictions.keyFiles().stream())
            .filter(closed -> closed.startsWith(top) && !closed.equals(top))
            .map(closed -> top.relativize(closed).toString())
            .toList());
  }

  Git gitIn(FileHandle folder) throws IOException {
    return git.in(folder.pathForOthers());
  }

  /** Checks paths for git, which follows no links itself. They need not exist. */
  public @Nullable List<String> forGit(@Nullable List<String> paths) {
    if (paths != null && paths.size() > 1000) {
      throw ErrorCode.INVALID_PARAMS.because("Give at most 1,000 paths");
    }
    return paths == null ? null : paths.stream().map(this::forGit).toList();
  }

  public String forGit(String path) {
    Path normal = Path.of(String.join("/", namesOf(path, path))).normalize();
    if (normal.startsWith("..")) {
      throw outside(path);
    }
    return normal.toString();
  }

  /** Finds what a path leads to, which must exist. */
  public ResolvedPath find(String path) throws IOException {
    return existing(locate(path), path);
  }

  /** As {@link #find}, for a path that {@link #hiddenAmong} has passed with many others. */
  ResolvedPath findVisible(String path) throws IOException {
    ResolvedPath resolved = existing(walk(path, (_, _) -> {}), path);
    if (isObserver() && !resolved.relative().equals(path)) {
      resolved.close();
      throw hiddenFromObservers(path);
    }
    return resolved;
  }

  private static ResolvedPath existing(ResolvedPath resolved, String path)
      throws NoSuchFileException {
    if (!resolved.exists()) {
      resolved.close();
      throw new NoSuchFileException(path);
    }
    return resolved;
  }

  /** Follows a path as far as it exists. */
  public ResolvedPath locate(String path) throws IOException {
    if (!isObserver()) {
      return walk(path, (_, _) -> {});
    }
    List<String> passed = new ArrayList<>();
    ResolvedPath resolved =
        walk(
            path,
            (folder, name) -> {
              passed.add(Path.of(folder.relative(), name).toString());
              Path there = folder.handle().path();
              if (folder.exists()
                  && Files.exists(there.resolve(name), NOFOLLOW_LINKS)
                  && !PrivateFiles.isSpelledAsStored(there, name)) {
                throw new NoSuchFileException(path);
              }
            });
    try {
      if (hiddenAmong(passed).isEmpty()) {
        return resolved;
      }
      throw hiddenFromObservers(path);
    } catch (InterruptedException e) {
      resolved.close();
      throw new InterruptedIOException();
    } catch (IOException | RuntimeException e) {
      resolved.close();
      throw e;
    }
  }

  /** Is told of each name, links too, before the walk steps to it. */
  private interface Step {
    void before(ResolvedPath folder, String name) throws IOException;
  }

  private ResolvedPath walk(String path, Step step) throws IOException {
    ResolvedPath resolved = new ResolvedPath(root);
    try {
      Deque<String> ahead = new ArrayDeque<>(namesOf(path, path));
      for (int links = 0; !ahead.isEmpty(); ) {
        String name = ahead.removeFirst();
        if (name.equals("..")) {
          if (!resolved.goUp()) {
            throw outside(path);
          }
          continue;
        }
        if (isClosed(resolved.relative(), name)) {
          throw ErrorCode.OUTSIDE_WORKSPACE.because(
              "'%s' leads into .git or the gateway's home, which only an owner may enter, or to a provider's key, which nobody may read",
              Excerpt.of(path, 300));
        }
        step.before(resolved, name);
        String target = resolved.goDown(name);
        if (target != null) {
          if (++links > MAX_LINKS) {
            throw ErrorCode.ELOOP.because(
                "'%s' leads through too many symbolic links", Excerpt.of(path, 300));
          }
          namesOf(target, path).reversed().forEach(ahead::addFirst);
          if (target.startsWith("/")) {
            resolved.close();
          }
        }
      }
      return resolved;
    } catch (IOException | RuntimeException e) {
      resolved.close();
      throw e;
    }
  }

  boolean isObserver() {
    return restrictions.role() == Role.OBSERVER;
  }

  /** HEAD's rules count too, so a tool that overwrites {@code .gitignore} uncovers nothing. */
  private PrivateFiles privateFiles(RecordedIgnores... more)
      throws IOException, InterruptedException {
    boolean inRepository = place.isInRepository();
    List<RecordedIgnores> recorded = new ArrayList<>(List.of(more));
    if (inRepository) {
      recorded.add(RecordedIgnores.of(repository(), "HEAD"));
    }
    return new PrivateFiles(root.pathForOthers(), inRepository, git, recorded);
  }

  /** Returns those of these paths from the root that this device may not see. */
  Set<String> hiddenAmong(Collection<String> paths) throws IOException, InterruptedException {
    return isObserver() && !paths.isEmpty() ? privateFiles().among(paths) : Set.of();
  }

  /** Returns the part of a diff that this device may see, given the rules of its two sides. */
  Diff visible(Diff diff, Jobs.Work<RecordedIgnores> ofItsSides)
      throws IOException, InterruptedException {
    return isObserver() ? privateFiles(ofItsSides.run()).withoutPrivate(diff) : diff;
  }

  public GitStatus visible(GitStatus status) throws IOException, InterruptedException {
    return isObserver() ? privateFiles().withoutPrivate(status) : status;
  }

  /** It is the same whether or not the file exists. */
  private static StaylineException hiddenFromObservers(String path) {
    return ErrorCode.FORBIDDEN.because(
        "'%s' is not shown to observers: git ignores it, or it is a dotfile outside a repository",
        Excerpt.of(path, 300));
  }

  /** Says whether a name in a folder is one that this device may not enter. */
  boolean isClosed(String folder, String name) {
    // Ignoring case, as some file systems do.
    String path = Path.of(place.root(), folder, name).toString();
    return restrictions.keyFiles().stream().anyMatch(file -> path.equalsIgnoreCase(file.toString()))
        || (restrictions.role() != Role.OWNER
            && (name.equalsIgnoreCase(".git")
                || path.equalsIgnoreCase(restrictions.home().toString())));
  }

  /** Returns the names from the root or, for a relative path, from wherever it starts. */
  private List<String> namesOf(String path, String asked) {
    if (path.length() > MAX_PATH || path.contains("\0") || !UTF_8.newEncoder().canEncode(path)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "A path is Unicode text of at most %d characters, with no zero byte", MAX_PATH);
    }
    List<String> names = split(path);
    List<String> top = path.startsWith("/") ? split(place.root()) : List.of();
    if (names.size() < top.size() || !names.subList(0, top.size()).equals(top)) {
      throw outside(asked);
    }
    return names.subList(top.size(), names.size());
  }

  private static List<String> split(String path) {
    return Stream.of(path.split("/", -1))
        .filter(name -> !name.isEmpty() && !name.equals("."))
        .toList();
  }

  private StaylineException outside(String path) {
    return ErrorCode.OUTSIDE_WORKSPACE.because(
        "'%s' leads outside the workspace, %s", Excerpt.of(path, 300), place.root());
  }

  @Override
  public void close() {
    root.close();
  }
}
