package dev.stayline.feature.workspace;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.disk.FileHandle;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileEntry;
import dev.stayline.protocol.operation.WorkspaceOperations.FilePage;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.FileText;
import dev.stayline.protocol.operation.WorkspaceOperations.FileType;
import dev.stayline.protocol.operation.WorkspaceOperations.ListFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lists, describes and reads. Every method blocks, and gives up when interrupted. */
public final class FileReads {
  private static final int DEFAULT_PAGE = 500;
  private static final int MAX_PAGE = 5000;
  private static final int DEFAULT_READ_BYTES = 1 << 20;

  /** No character is longer. */
  private static final int MARGIN = 4;

  private FileReads() {}

  public static FilePage list(Workspace workspace, ListFiles request)
      throws IOException, InterruptedException {
    try (ResolvedPath resolved = workspace.find(requireNonNullElse(request.path(), ""))) {
      Set<String> hidden = hiddenNames(workspace, resolved);
      Page page =
          page(
              resolved.folder().path(),
              request.cursor(),
              request.limit(),
              entry ->
                  !hidden.contains(entry.getFileName().toString())
                      && !workspace.isClosed(resolved.relative(), entry.getFileName().toString()));
      List<FileEntry> entries = new ArrayList<>();
      for (Path entry : page.entries()) {
        try {
          BasicFileAttributes attributes =
              Files.readAttributes(entry, BasicFileAttributes.class, NOFOLLOW_LINKS);
          entries.add(
              new FileEntry(
                  entry.getFileName().toString(),
                  typeOf(attributes),
                  attributes.size(),
                  timeOf(attributes)));
        } catch (NoSuchFileException e) {
          // It was deleted meanwhile.
        }
      }
      return new FilePage(entries, page.nextCursor());
    }
  }

  /** Asked of the whole folder, so that neither a page's length nor its cursor tells of them. */
  private static Set<String> hiddenNames(Workspace workspace, ResolvedPath resolved)
      throws IOException, InterruptedException {
    if (!workspace.isObserver()) {
      return Set.of();
    }
    List<String> paths;
    try (Stream<Path> entries = Files.list(resolved.folder().path())) {
      paths =
          entries
              .map(entry -> Path.of(resolved.relative(), entry.getFileName().toString()).toString())
              .toList();
    }
    return workspace.hiddenAmong(paths).stream()
        .map(path -> Path.of(path).getFileName().toString())
        .collect(toSet());
  }

  record Page(List<Path> entries, @Nullable String nextCursor) {}

  /**
   * Returns the entries whose names come next after a cursor, keeping no more than those in memory.
   */
  static Page page(
      Path folder, @Nullable String cursor, @Nullable Integer asked, Predicate<Path> wanted)
      throws IOException, InterruptedException {
    int limit = Math.clamp(requireNonNullElse(asked, DEFAULT_PAGE), 1, MAX_PAGE);
    NavigableMap<String, Path> first = new TreeMap<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
      for (Path entry : entries) {
        Jobs.giveUpIfInterrupted();
        String name = entry.getFileName().toString();
        if ((cursor == null || name.compareTo(cursor) > 0)
            && (first.size() <= limit || name.compareTo(first.lastKey()) < 0)
            && wanted.test(entry)) {
          first.put(name, entry);
          if (first.size() > limit + 1) {
            first.pollLastEntry();
          }
        }
      }
    }
    return new Page(
        first.values().stream().limit(limit).toList(),
        first.size() > limit ? first.lowerKey(first.lastKey()) : null);
  }

  public static FileStat stat(Workspace workspace, StatFile request) throws IOException {
    try (ResolvedPath resolved = workspace.find(request.path())) {
      return stat(
          resolved,
          Boolean.TRUE.equals(request.checksum()) ? Chain.hash(resolved.file().path()) : null);
    }
  }

  public static FileStat stat(ResolvedPath resolved, @Nullable String sha256) throws IOException {
    FileHandle handle = resolved.handle();
    BasicFileAttributes attributes = handle.attributes();
    FileContents contents =
        attributes.isRegularFile() && Files.isReadable(handle.path())
            ? FileContents.of(handle)
            : null;
    return new FileStat(
        resolved.relative(),
        typeOf(attributes),
        contents == null ? attributes.size() : contents.size(),
        timeOf(attributes),
        Integer.toOctalString(handle.mode()),
        contents == null ? null : contents.version(),
        sha256);
  }

  public static FileText read(Workspace workspace, ReadFile request) throws IOException {
    try (ResolvedPath resolved = workspace.find(request.path())) {
      FileContents contents = FileContents.of(resolved.file());
      TextForm form = contents.form(request.encoding()).orElse(null);
      if (form == null) {
        return new FileText(
            resolved.relative(),
            null,
            true,
            null,
            false,
            null,
            0,
            null,
            contents.size(),
            contents.version(),
            false);
      }
      long from =
          Math.clamp(
              requireNonNullElse(request.offset(), 0L),
              form.markLength(),
              Math.max(form.markLength(), contents.size()));
      int length =
          Math.clamp(
              requireNonNullElse(request.length(), DEFAULT_READ_BYTES),
              1,
              WorkspaceOperations.MAX_READ_BYTES);
      long origin = Math.max(0, from - MARGIN) & ~1L;
      byte[] window = window(resolved.file(), contents, origin, length + 3 * MARGIN);
      int start =
          Math.max(
              form.boundaryAt(window, (int) (from - origin)),
              (int) Math.max(0, form.markLength() - origin));
      int end = start;
      // At least one character, or a reader with a short length would never get on.
      for (int wanted = (int) (from - origin) + length;
          end <= start && end < window.length;
          wanted++) {
        end = Math.max(start, form.boundaryAt(window, wanted));
      }
      String text = form.decode(window, start, end);
      return new FileText(
          resolved.relative(),
          text,
          false,
          form.name(),
          form.byteOrderMark(),
          contents.lineEnds(form),
          origin + start,
          end > start && origin + end < contents.size() ? origin + end : null,
          contents.size(),
          contents.version(),
          !form.isExact(text, window, start, end));
    }
  }

  /** A small file's bytes are those that its version was made from. */
  private static byte[] window(FileHandle file, FileContents contents, long origin, int length)
      throws IOException {
    if (contents.isWhole()) {
      return Arrays.copyOfRange(
          contents.start(), (int) origin, (int) Math.min(origin + length, contents.size()));
    }
    try (FileChannel channel = FileChannel.open(file.path())) {
      return Channels.newInputStream(channel.position(origin)).readNBytes(length);
    }
  }

  private static FileType typeOf(BasicFileAttributes attributes) {
    return attributes.isRegularFile()
        ? FileType.FILE
        : attributes.isDirectory()
            ? FileType.FOLDER
            : attributes.isSymbolicLink() ? FileType.LINK : FileType.SPECIAL;
  }

  private static String timeOf(BasicFileAttributes attributes) {
    return attributes.lastModifiedTime().toInstant().truncatedTo(ChronoUnit.MILLIS).toString();
  }
}
