package dev.stayline.ground.process;

/** Looks at processes as a user would. */
public final class Pids {
  private Pids() {}

  /** A zombie, which has no command line, does not count. */
  public static boolean isRunning(long pid) {
    return ProcessHandle.of(pid).flatMap(process -> process.info().commandLine()).isPresent();
  }
}
