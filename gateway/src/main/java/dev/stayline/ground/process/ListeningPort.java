package dev.stayline.ground.process;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.text.Excerpt;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A TCP port on which a process listens.
 *
 * @param addresses where to try it. None of them leads to another process that has the same port
 */
public record ListeningPort(int port, String program, List<InetAddress> addresses) {
  private static final Pattern LISTENING =
      Pattern.compile("\\s*\\d+: (\\w+):(\\w+) \\S+ 0A(?:\\s+\\S+){5}\\s+(\\d+) ");
  private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

  private record Socket(InetAddress address, boolean v6, int port, String link) {}

  /** Lists them by number. It finds none where there is no {@code /proc}. Blocks. */
  public static List<ListeningPort> of(List<ProcessFamily> families) {
    if (families.isEmpty()) {
      return List.of();
    }
    ProcessTable table = ProcessTable.take();
    Map<String, ProcessHandle> owners = new HashMap<>();
    families.forEach(family ->
        family
            .members(table)
            .forEach(member -> openFilesOf(member).forEach(link -> owners.put(link, member))));
    List<Socket> all =
        Stream.of("net/tcp", "net/tcp6")
            .flatMap(file -> ProcFiles.readOrEmpty(ProcessHandle.current().pid(), file).lines())
            .map(LISTENING::matcher)
            .filter(Matcher::lookingAt)
            .map(line ->
                new Socket(
                    addressOf(line.group(1)),
                    line.group(1).length() > 8,
                    Integer.parseInt(line.group(2), 16),
                    "socket:[" + line.group(3) + "]"))
            .toList();
    Map<Integer, ListeningPort> found = new TreeMap<>();
    for (Socket socket : all) {
      ProcessHandle owner = owners.get(socket.link());
      if (owner != null) {
        String program =
            ProcFiles.readOrEmpty(owner.pid(), "cmdline")
                .split("[\0 ]", 2)[0]
                .replaceFirst("(?s).*/", "");
        found.putIfAbsent(
            socket.port(),
            new ListeningPort(socket.port(), Excerpt.of(program, 40), waysTo(socket, all)));
      }
    }
    return List.copyOf(found.values());
  }

  private static List<InetAddress> waysTo(Socket socket, List<Socket> all) {
    if (!socket.address().isAnyLocalAddress()) {
      return List.of(socket.address());
    } else if (!socket.v6()) {
      return List.of(LOOPBACK);
    }
    InetAddress v6 = InetAddress.ofLiteral("::1");
    return all.stream().filter(other -> other.port() == socket.port()).count() == 1
        ? List.of(v6, LOOPBACK)
        : List.of(v6);
  }

  private static List<String> openFilesOf(ProcessHandle process) {
    List<String> links = new ArrayList<>();
    for (File descriptor :
        requireNonNullElse(new File("/proc/" + process.pid() + "/fd").listFiles(), new File[0])) {
      try {
        links.add(Files.readSymbolicLink(descriptor.toPath()).toString());
      } catch (IOException closedMeanwhile) {
        // Then it listens no more.
      }
    }
    return links;
  }

  /** The kernel prints it as 32-bit numbers, in the machine's own order. */
  private static InetAddress addressOf(String hex) {
    ByteBuffer bytes = ByteBuffer.allocate(hex.length() / 2).order(ByteOrder.nativeOrder());
    for (int at = 0; at < hex.length(); at += 8) {
      bytes.putInt(Integer.parseUnsignedInt(hex, at, at + 8, 16));
    }
    try {
      return InetAddress.getByAddress(bytes.array());
    } catch (UnknownHostException e) {
      throw new IllegalStateException(e);
    }
  }
}
