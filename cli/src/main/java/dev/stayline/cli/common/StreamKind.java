package dev.stayline.cli.common;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What is at the other end of a standard stream. */
public enum StreamKind {
  /** A terminal or {@code /dev/null}, and whatever the system does not say. */
  DEVICE,
  SOCKET,
  FILE_OR_PIPE;

  public static StreamKind of(String stream) {
    try {
      return switch ((Integer) Files.getAttribute(Path.of(stream), "unix:mode") & 0170000) {
        case 0140000 -> SOCKET;
        case 0100000, 0010000 -> FILE_OR_PIPE;
        default -> DEVICE;
      };
    } catch (IOException e) {
      return DEVICE;
    }
  }
}
