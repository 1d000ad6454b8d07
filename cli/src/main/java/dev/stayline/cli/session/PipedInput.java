package dev.stayline.cli.session;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.StreamKind;
import dev.stayline.ground.disk.Trees;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Standard input that comes beside a prompt, as in {@code git diff | stayline run 'review'}. */
final class PipedInput {
  private static final long PATIENCE_SECONDS = 2;

  private PipedInput() {}

  /**
   * Returns nothing if there is none. A shell's pipe is waited for however slow its writer is. Many
   * programs give each child a pipe or a socket and leave it open, so a silent one is not.
   */
  static Optional<InputStream> open(Io io) throws IOException {
    StreamKind kind = io.ownsProcess() ? StreamKind.of("/dev/stdin") : StreamKind.FILE_OR_PIPE;
    if (kind == StreamKind.DEVICE) {
      return Optional.empty();
    }
    PushbackInputStream in = new PushbackInputStream(io.in());
    FutureTask<Integer> first = new FutureTask<>(in::read);
    Thread.ofPlatform().daemon().name("stdin").start(first);
    try {
      if (!isDoneInTime(first)) {
        if (kind == StreamKind.SOCKET || isHeldOpenByLauncher()) {
          io.note("Nothing came on standard input, so only the prompt is sent.");
          return Optional.empty();
        }
        io.note(
            "Waiting for standard input to send with the prompt. --no-stdin sends the prompt without it.");
      }
      if (first.get() < 0) {
        return Optional.empty();
      }
      in.unread(first.get());
      return Optional.of(in);
    } catch (ExecutionException | InterruptedException e) {
      throw new IOException("Standard input cannot be read", e);
    }
  }

  /** In a pipeline the writer is a sibling, and no ancestor. Only Linux tells. */
  private static boolean isHeldOpenByLauncher() {
    return Stream.iterate(
            ProcessHandle.current().parent(),
            Optional::isPresent,
            each -> each.flatMap(ProcessHandle::parent))
        .flatMap(Optional::stream)
        .anyMatch(PipedInput::writesToOurInput);
  }

  private static boolean writesToOurInput(ProcessHandle process) {
    try {
      Path ours = Files.readSymbolicLink(Path.of("/proc/self/fd/0"));
      return Trees.children(Path.of("/proc/" + process.pid() + "/fd")).stream()
          .anyMatch(descriptor -> isWriteEnd(descriptor, ours));
    } catch (IOException notOursToSee) {
      return false;
    }
  }

  private static boolean isWriteEnd(Path descriptor, Path pipe) {
    try {
      return Files.readSymbolicLink(descriptor).equals(pipe)
          && Files.getPosixFilePermissions(descriptor, NOFOLLOW_LINKS)
              .contains(PosixFilePermission.OWNER_WRITE);
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }

  private static boolean isDoneInTime(FutureTask<?> task)
      throws ExecutionException, InterruptedException {
    try {
      task.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
      return true;
    } catch (TimeoutException e) {
      return false;
    }
  }
}
