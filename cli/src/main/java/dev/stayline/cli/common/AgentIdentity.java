package dev.stayline.cli.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.client.Endpoint;
import dev.stayline.protocol.AgentCredential;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;

/** Finds the credential of the agent that has started this command, if one has. */
final class AgentIdentity {
  private AgentIdentity() {}

  /**
   * It does not count for a command that names another home, as an agent's own test of Stayline
   * would.
   */
  static Optional<Endpoint> endpointOf(Io io) {
    Stream<String> files =
        Stream.concat(
            Stream.of(io.variable(AgentCredential.VARIABLE)),
            io.ownsProcess() ? ofAncestors() : Stream.of());
    return files
        .filter(file -> !file.isEmpty())
        .findFirst()
        .flatMap(AgentIdentity::read)
        .filter(own ->
            io.variable("STAYLINE_HOME").isEmpty()
                || io.home().folder().toString().equals(own.home()))
        .map(own -> new Endpoint.Remote(URI.create(own.url()), own.token()));
  }

  /** Some agents give their MCP servers almost no variables. Only Linux shows another process's. */
  private static Stream<String> ofAncestors() {
    String start = AgentCredential.VARIABLE + "=";
    return Stream.iterate(
            ProcessHandle.current().parent(),
            Optional::isPresent,
            each -> each.flatMap(ProcessHandle::parent))
        .flatMap(Optional::stream)
        .flatMap(process -> Stream.of(environmentOf(process).split("\0", -1)))
        .filter(variable -> variable.startsWith(start))
        .map(variable -> variable.substring(start.length()));
  }

  private static String environmentOf(ProcessHandle process) {
    try {
      return new String(Files.readAllBytes(Path.of("/proc/" + process.pid() + "/environ")), UTF_8);
    } catch (IOException notOursToSee) {
      return "";
    }
  }

  private static Optional<AgentCredential> read(String file) {
    try {
      return Optional.of(
          Json.MAPPER.readValue(Files.readAllBytes(Path.of(file)), AgentCredential.class));
    } catch (IOException | JacksonException agentHasEnded) {
      return Optional.empty();
    }
  }
}
