package dev.stayline.ground.git;

import dev.stayline.ground.disk.ProjectFiles;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a folder's repository and branch without starting git, for lists. */
public final class HeadFile {
  private static final Pattern BRANCH = Pattern.compile("ref: refs/heads/([^.\\s]\\S{0,200})\\s*");

  private HeadFile() {}

  /** It is not known for a repository that keeps its references in a reftable. */
  public static Optional<String> branchOf(Path top) {
    try {
      Path own = top.resolve(".git");
      if (!Files.isDirectory(own)) {
        own = top.resolve(ProjectFiles.text(own).orElse("").replaceFirst("^gitdir:", "").strip());
      }
      return ProjectFiles.text(own.resolve("HEAD"))
          .map(BRANCH::matcher)
          .filter(Matcher::matches)
          .map(head -> head.group(1));
    } catch (IOException | StaylineException | InvalidPathException unreadable) {
      return Optional.empty();
    }
  }
}
