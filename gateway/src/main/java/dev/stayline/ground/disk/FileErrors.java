package dev.stayline.ground.disk;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Map;

/** Gives a file's failure its errno name. */
public final class FileErrors {
  /** Java keeps no errno for these, only the C library's words for it. */
  private static final Map<String, ErrorCode> BY_WORDS =
      Map.of(
          "Not a directory",
          ErrorCode.ENOTDIR,
          "Is a directory",
          ErrorCode.EISDIR,
          "No space left",
          ErrorCode.ENOSPC,
          "quota exceeded",
          ErrorCode.ENOSPC,
          "Read-only file system",
          ErrorCode.EROFS,
          "name too long",
          ErrorCode.ENAMETOOLONG,
          "not permitted",
          ErrorCode.EACCES);

  private FileErrors() {}

  /**
   * The message names {@code subject}, and never the exception's own path, which is of no use to
   * the caller.
   */
  public static StaylineException about(String subject, IOException failure) {
    String name = "'" + Excerpt.of(subject, 300) + "'";
    String words =
        requireNonNullElse(
            failure instanceof FileSystemException named ? named.getReason() : failure.getMessage(),
            failure.getClass().getSimpleName());
    return switch (failure) {
      case NoSuchFileException _ -> ErrorCode.ENOENT.because("%s does not exist", name);
      case AccessDeniedException _ ->
          ErrorCode.EACCES.because("The gateway's user has no permission for %s", name);
      case NotDirectoryException _ ->
          ErrorCode.ENOTDIR.because(
              "%s is not a folder, or leads through something that is not", name);
      case FileAlreadyExistsException _ -> ErrorCode.EEXIST.because("%s exists already", name);
      default ->
          BY_WORDS.entrySet().stream()
              .filter(known -> words.contains(known.getKey()))
              .map(Map.Entry::getValue)
              .findFirst()
              .orElse(ErrorCode.EIO)
              .because("%s: %s", name, words);
    };
  }
}
