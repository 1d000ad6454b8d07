package dev.stayline.feature.workspace;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.disk.FileHandle;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.IgnoreRules;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.WorkspaceOperations.FindFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.Finding;
import dev.stayline.protocol.operation.WorkspaceOperations.Findings;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * One search by name and content. It stops at its limit, at its deadline, or when interrupted.
 * Blocks.
 */
public final class FileSearch {
  private static final int DEFAULT_MATCHES = 200;
  private static final int MAX_MATCHES = 5000;
  private static final int MAX_NESTING = 8;
  private static final int LINE_LENGTH = 300;

  private final Workspace workspace;
  private final @Nullable Pattern name;
  private final @Nullable Pattern text;
  private final int limit;
  private final long deadline;
  private final List<Finding> matches = new ArrayList<>();
  private boolean truncated;
  private int skipped;

  private FileSearch(Workspace workspace, FindFiles request, Duration patience) {
    this.workspace = workspace;
    this.name = compile(request.name(), Boolean.TRUE.equals(request.regex()));
    this.text = compile(request.text(), Boolean.TRUE.equals(request.regex()));
    this.limit = Math.clamp(requireNonNullElse(request.limit(), DEFAULT_MATCHES), 1, MAX_MATCHES);
    this.deadline = System.nanoTime() + patience.toNanos();
  }

  public static Findings find(Workspace workspace, FindFiles request, Duration patience)
      throws IOException, InterruptedException {
    FileSearch finder = new FileSearch(workspace, request, patience);
    try (ResolvedPath start = workspace.find(requireNonNullElse(request.path(), ""))) {
      finder.searchFolder(start.folder(), start.relative(), 0);
    } catch (SearchStopped e) {
      Jobs.giveUpIfInterrupted();
      finder.truncated = true;
    }
    return new Findings(finder.matches, finder.truncated, finder.skipped);
  }

  private static @Nullable Pattern compile(@Nullable String term, boolean regex) {
    if (term == null) {
      return null;
    }
    String letters = regex ? term.replaceAll("\\\\.", "") : term;
    int flags =
        (regex ? Pattern.MULTILINE : Pattern.LITERAL)
            | (letters.equals(letters.toLowerCase(Locale.ROOT))
                ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE
                : 0);
    try {
      return Pattern.compile(term, flags);
    } catch (PatternSyntaxException e) {
      throw ErrorCode.INVALID_PARAMS.because(
          "That is not a regular expression: %s", e.getDescription());
    }
  }

  private void searchFolder(FileHandle folder, String relative, int nesting)
      throws IOException, InterruptedException {
    Git.Output listing = IgnoreRules.unignoredIn(workspace.gitIn(folder));
    truncated |= listing.cut();
    List<String> paths = new ArrayList<>();
    listing.names().forEach(listed -> paths.add(Path.of(relative, listed).toString()));
    paths.removeAll(workspace.hiddenAmong(paths));
    ResolvedPath parent = null;
    String parentPath = null;
    try {
      for (String listed : paths) {
        stopIfLate();
        Path path = Path.of(listed);
        boolean named = name == null || name.matcher(new StoppableText(path.toString())).find();
        try {
          // Git lists a folder's files together, so most have the same parent as the last.
          String wanted = Objects.toString(path.getParent(), "");
          if (parent == null || !wanted.equals(parentPath)) {
            Optional.ofNullable(parent).ifPresent(ResolvedPath::close);
            parent = null;
            parent = workspace.findVisible(wanted);
            parentPath = wanted;
          }
          visit(parent, path, named, nesting);
        } catch (NoSuchFileException | NotDirectoryException | StaylineException e) {
          // It has gone, or is closed to this device.
        } catch (IOException | StackOverflowError unreadable) {
          skipped++;
        }
      }
    } finally {
      Optional.ofNullable(parent).ifPresent(ResolvedPath::close);
    }
  }

  private void visit(ResolvedPath parent, Path path, boolean named, int nesting)
      throws IOException, InterruptedException {
    String fileName = path.getFileName().toString();
    if (fileName.equals("..") || workspace.isClosed(parent.relative(), fileName)) {
      return;
    }
    try (FileHandle entry = parent.folder().child(fileName)) {
      if (entry.attributes().isDirectory()) {
        if (nesting < MAX_NESTING && Files.exists(entry.path().resolve(".git"), NOFOLLOW_LINKS)) {
          searchFolder(entry, path.toString(), nesting + 1);
        }
      } else if (named && text == null) {
        add(new Finding(path.toString(), null, null));
      } else if (named && text != null && entry.attributes().isRegularFile()) {
        searchFile(entry, path.toString(), text);
      }
    }
  }

  private void searchFile(FileHandle file, String path, Pattern wanted) throws IOException {
    if (file.attributes().size() > FileContents.WHOLE_BYTES) {
      skipped++;
      return;
    }
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file.path())) {
      bytes = in.readNBytes((int) file.attributes().size());
    }
    String all =
        TextForm.of(bytes, true, null)
            .map(form -> form.decode(bytes, form.markLength(), bytes.length))
            .orElse("");
    Matcher matcher = wanted.matcher(new StoppableText(all));
    int line = 1;
    for (int from = 0; from < all.length() && matcher.find(from); line++) {
      int start = from;
      for (int end; (end = all.indexOf('\n', start, matcher.start())) >= 0; line++) {
        start = end + 1;
      }
      int end = all.indexOf('\n', matcher.start());
      end = end < 0 ? all.length() : end;
      int shown = Math.max(start, matcher.start() - LINE_LENGTH / 3);
      shown = Math.max(start, Excerpt.boundary(all, shown));
      add(
          new Finding(
              path,
              line,
              (shown > start ? "…" : "") + Excerpt.of(all.substring(shown, end), LINE_LENGTH)));
      from = end + 1;
    }
  }

  private void add(Finding finding) {
    if (matches.size() == limit) {
      throw new SearchStopped();
    }
    matches.add(finding);
  }

  private void stopIfLate() {
    if (Thread.currentThread().isInterrupted() || System.nanoTime() - deadline > 0) {
      throw new SearchStopped();
    }
  }

  private static final class SearchStopped extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /** A regular expression can take for ever, and reading its input is the only place to stop it. */
  private final class StoppableText implements CharSequence {
    private final String content;
    private int reads;

    StoppableText(String content) {
      this.content = content;
    }

    @Override
    public char charAt(int index) {
      if ((++reads & 0xffff) == 0) {
        stopIfLate();
      }
      return content.charAt(index);
    }

    @Override
    public int length() {
      return content.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return content.subSequence(start, end);
    }

    @Override
    public String toString() {
      return content;
    }
  }
}
