package dev.stayline.ground.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Looks at processes as a user would. */
public final class Pids {
  private Pids() {}

  /** Returns the system's id of the first process that an agent has named as PID@NAMESPACE. */
  public static long in(String reply) {
    MatchResult named =
        Pattern.compile("(\\d+)@(\\d+)").matcher(reply).results().findFirst().orElseThrow();
    return ProcessHandle.allProcesses()
        .map(ProcessHandle::pid)
        .filter(pid -> isKnownAs(pid, named.group(1), named.group(2)))
        .findFirst()
        .orElseThrow();
  }

  private static boolean isKnownAs(long pid, String inside, String namespace) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + pid + "/ns/pid"))
              .toString()
              .contains(namespace)
          && Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
              .anyMatch(line -> line.matches("NSpid:.*\\s" + inside));
    } catch (IOException goneMeanwhile) {
      return false;
    }
  }

  /** A zombie, which has no command line, does not count. */
  public static boolean isRunning(long pid) {
    return ProcessHandle.of(pid).flatMap(process -> process.info().commandLine()).isPresent();
  }
}
