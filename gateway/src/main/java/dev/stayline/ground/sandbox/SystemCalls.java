package dev.stayline.ground.sandbox;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The numbers of the Linux system calls that differ between processors.
 *
 * @param architecture as seccomp names it
 * @param flagsOfOpen for each call that opens a file, which argument has its flags
 * @param keyring the calls that reach the kernel's store of keys
 */
record SystemCalls(
    int architecture,
    int prctl,
    int capset,
    int setns,
    int socket,
    int socketpair,
    int truncate,
    Map<Integer, Integer> flagsOfOpen,
    List<Integer> keyring) {
  static final int IO_URING_SETUP = 425;
  static final int OPENAT2 = 437;

  static Optional<SystemCalls> ofThisMachine() {
    return switch (System.getProperty("os.arch")) {
      case "amd64" ->
          Optional.of(
              new SystemCalls(
                  0xC000003E,
                  157,
                  126,
                  308,
                  41,
                  53,
                  76,
                  Map.of(2, 1, 257, 2),
                  List.of(248, 249, 250)));
      case "aarch64" -> Optional.of(generic(0xC00000B7));
      case "riscv64" -> Optional.of(generic(0xC00000F3));
      default -> Optional.empty();
    };
  }

  private static SystemCalls generic(int architecture) {
    return new SystemCalls(
        architecture, 167, 91, 268, 198, 199, 45, Map.of(56, 2), List.of(217, 218, 219));
  }
}
