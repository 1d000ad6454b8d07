package dev.stayline.feature.workspace;

import dev.stayline.ground.disk.FileHandle;
import dev.stayline.protocol.ErrorCode;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a workspace, with a hold on each folder that leads to it. Its last names may not exist
 * yet.
 */
public final class ResolvedPath implements Closeable {
  private final FileHandle root;
  private final List<String> names = new ArrayList<>();

  /** One for each of the names that exist. */
  private final List<FileHandle> held = new ArrayList<>();

  ResolvedPath(FileHandle root) {
    this.root = root;
  }

  /** Returns the path from the workspace's root, which has no link in it. */
  public String relative() {
    return String.join("/", names);
  }

  public boolean exists() {
    return held.size() == names.size();
  }

  /** Returns what is here or, if nothing is, the nearest folder on the way. */
  public FileHandle handle() {
    return held.isEmpty() ? root : held.getLast();
  }

  /** Returns the regular file that is here, and refuses anything else. */
  public FileHandle file() {
    PosixFileAttributes attributes = handle().attributes();
    if (attributes.isDirectory()) {
      throw ErrorCode.EISDIR.because("'%s' is a folder", names.isEmpty() ? "." : relative());
    }
    if (!attributes.isRegularFile()) {
      throw ErrorCode.NOT_A_FILE.because(
          "'%s' is a FIFO, a socket or a device, and not a regular file", relative());
    }
    return handle();
  }

  FileHandle folder() throws NotDirectoryException {
    if (!handle().attributes().isDirectory()) {
      throw new NotDirectoryException(relative());
    }
    return handle();
  }

  /** Steps to a name, unless it is a symbolic link, whose target is then returned. */
  @Nullable String goDown(String name) throws IOException {
    FileHandle child;
    try {
      child = exists() ? folder().child(name) : null;
    } catch (NoSuchFileException e) {
      child = null;
    }
    if (child != null && child.attributes().isSymbolicLink()) {
      child.close();
      return Files.readSymbolicLink(handle().path().resolve(name)).toString();
    }
    if (child != null) {
      held.add(child);
    }
    names.add(name);
    return null;
  }

  /** Returns false at the root. */
  boolean goUp() {
    if (names.isEmpty()) {
      return false;
    }
    if (exists()) {
      held.removeLast().close();
    }
    names.removeLast();
    return true;
  }

  /**
   * Makes the folders that are missing on the way, and returns the path at which to put the file.
   */
  Path prepare() throws IOException {
    while (held.size() < names.size() - 1) {
      String name = names.get(held.size());
      Path next = folder().path().resolve(name);
      try {
        Files.createDirectory(next);
        held.add(FileHandle.of(next));
      } catch (FileAlreadyExistsException madeMeanwhile) {
        held.add(FileHandle.of(next));
      }
    }
    FileHandle parent = names.size() == 1 ? root : held.get(names.size() - 2);
    if (!parent.attributes().isDirectory()) {
      throw new NotDirectoryException(relative());
    }
    return parent.path().resolve(names.getLast());
  }

  /** Lets go of everything, and so is back at the root. */
  @Override
  public void close() {
    held.forEach(FileHandle::close);
    held.clear();
    names.clear();
  }
}
