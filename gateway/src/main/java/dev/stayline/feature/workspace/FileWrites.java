package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.disk.FileHandle;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.LineEnds;
import dev.stayline.protocol.operation.WorkspaceOperations.WriteFile;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.file.AccessDeniedException;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOBiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Replaces files whole: each is written under another name, synced, and then renamed. Every method
 * blocks.
 */
public final class FileWrites {
  /** Of two devices that expect the same version, one wins. An agent takes no part in this. */
  private static final List<Object> LOCKS = Stream.generate(Object::new).limit(64).toList();

  /** What the writer believes is there: a version, anything at all, or else nothing. */
  public record Expectation(@Nullable String version, boolean anything) {
    public static Expectation of(@Nullable String version, @Nullable Boolean overwrite) {
      return new Expectation(version, Boolean.TRUE.equals(overwrite));
    }
  }

  private FileWrites() {}

  public static FileStat write(Workspace workspace, WriteFile request) throws IOException {
    Expectation expected = Expectation.of(request.version(), request.overwrite());
    try (ResolvedPath resolved = workspace.locate(request.path())) {
      requireFileName(request.path());
      check(workspace, resolved, expected);
      byte[] bytes = encode(request, resolved.exists() ? FileContents.of(resolved.file()) : null);
      return viaDraft(
          workspace, request.path(), resolved, expected, null, (_, out) -> out.write(bytes));
    }
  }

  private static byte[] encode(WriteFile request, @Nullable FileContents old) {
    // UTF-16 with no byte-order mark is text only to somebody who names its encoding.
    Optional<TextForm> was =
        old == null
            ? Optional.empty()
            : old.form(null).or(() -> old.form(request.encoding()).filter(old::isExactIn));
    TextForm form = was.orElse(TextForm.PLAIN);
    if (request.encoding() != null) {
      Charset charset = TextForm.charsetNamed(request.encoding());
      // Without its mark, UTF-16 would be read back as binary.
      form =
          charset.equals(form.charset())
              ? form
              : new TextForm(charset, charset.name().startsWith("UTF-16"));
    }
    LineEnds ends = request.lineEnds();
    if (old != null && was.isPresent()) {
      if (request.text().contains("\uFFFD") && !(old.isExactIn(was.get()) && old.isExactIn(form))) {
        throw ErrorCode.INVALID_PARAMS.because(
            "The file may have bytes that were read as U+FFFD, and this text would replace them with that. Download and upload it instead, or write a text without that character");
      }
      // Past its start a large file may have other line ends, which a text with its own has kept.
      if (ends == null && (old.isWhole() || !request.text().contains("\r"))) {
        ends = old.lineEnds(was.get());
      }
    }
    return form.encode(
        TextForm.withLineEnds(request.text(), requireNonNullElse(ends, LineEnds.MIXED)));
  }

  public static void requireFileName(String path) {
    if (path.endsWith("/")) {
      throw ErrorCode.EISDIR.because(
          "'%s' names a folder; add the file's name", Excerpt.of(path, 300));
    }
  }

  /** Refuses a write that could not be put in place as things are now. */
  public static void check(Workspace workspace, ResolvedPath resolved, Expectation expected)
      throws IOException {
    workspace.requireWritable(resolved.relative());
    if (resolved.exists() && !Files.isWritable(resolved.file().path())) {
      throw new AccessDeniedException(resolved.relative());
    }
    if (expected.version() != null
        && !(resolved.exists()
            && FileContents.of(resolved.file()).version().equals(expected.version()))) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "'%s' has been %s since it was read. Read it again",
          resolved.relative(), resolved.exists() ? "changed" : "deleted");
    }
    if (resolved.exists() && expected.version() == null && !expected.anything()) {
      throw ErrorCode.EEXIST.because(
          "'%s' exists already. To replace it, give its version or ask to overwrite",
          resolved.relative());
    }
  }

  /**
   * Moves a synced file to a path, from any file system. If that is refused, the file stays where
   * it was.
   */
  public static FileStat move(
      Workspace workspace, String path, Expectation expected, Path file, String sha256)
      throws IOException {
    try {
      return putInPlace(workspace, path, expected, file, sha256);
    } catch (AtomicMoveNotSupportedException anotherFileSystem) {
      try (ResolvedPath resolved = workspace.locate(path)) {
        check(workspace, resolved, expected);
        return viaDraft(
            workspace,
            path,
            resolved,
            expected,
            sha256,
            (draft, out) -> {
              Files.copy(file, out);
              if (!resolved.exists()) {
                Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(file));
              }
            });
      }
    }
  }

  private static FileStat putInPlace(
      Workspace workspace, String path, Expectation expected, Path file, @Nullable String sha256)
      throws IOException {
    String real;
    try (ResolvedPath resolved = workspace.locate(path)) {
      real = resolved.relative();
    }
    synchronized (
        LOCKS.get(Math.floorMod(Path.of(workspace.root(), real).hashCode(), LOCKS.size()))) {
      try (ResolvedPath resolved = workspace.locate(real);
          FileHandle draft = FileHandle.of(file)) {
        check(workspace, resolved, expected);
        if (resolved.exists() && draft.attributes().isRegularFile()) {
          inherit(resolved.file(), draft);
        }
        Path target = resolved.prepare();
        Files.move(file, target, StandardCopyOption.ATOMIC_MOVE);
        try (FileChannel folder = FileChannel.open(requireNonNull(target.getParent()))) {
          folder.force(true);
        }
      }
      try (ResolvedPath written = workspace.find(real)) {
        return FileReads.stat(written, sha256);
      }
    }
  }

  private static void inherit(FileHandle old, FileHandle draft) throws IOException {
    try {
      Files.setAttribute(draft.path(), "unix:gid", Files.getAttribute(old.path(), "unix:gid"));
      Files.setAttribute(draft.path(), "unix:uid", Files.getAttribute(old.path(), "unix:uid"));
      Files.setAttribute(draft.path(), "unix:mode", old.mode());
    } catch (FileSystemException notOursToGive) {
      // Under another owner, set-id bits would mean something else.
      Files.setPosixFilePermissions(draft.path(), old.attributes().permissions());
    }
  }

  private static FileStat viaDraft(
      Workspace workspace,
      String path,
      ResolvedPath resolved,
      Expectation expected,
      @Nullable String sha256,
      IOBiConsumer<Path, OutputStream> fill)
      throws IOException {
    Path draft = resolved.prepare().resolveSibling(".stayline-" + Ids.next() + ".tmp");
    // The draft of a file that exists is private until it has that file's mode.
    var mode = PosixFilePermissions.fromString(resolved.exists() ? "rw-------" : "rw-rw-rw-");
    try (FileChannel out =
        FileChannel.open(
            draft,
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
            PosixFilePermissions.asFileAttribute(mode))) {
      fill.accept(draft, Channels.newOutputStream(out));
      out.force(true);
      return putInPlace(workspace, path, expected, draft, sha256);
    } finally {
      Files.deleteIfExists(draft);
    }
  }
}
