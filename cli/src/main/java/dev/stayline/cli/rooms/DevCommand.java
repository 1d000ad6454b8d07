package dev.stayline.cli.rooms;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.cli.dev.Connector;
import dev.stayline.cli.dev.DevControl;
import dev.stayline.client.StaylineClient;
import dev.stayline.door.link.InFlightCalls;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.DevOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.RoomOperations;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

@Command(
    name = "dev",
    description =
        "Run a room service and a relay as separate processes, on loopback and a temporary home.")
public final class DevCommand extends Subcommand {
  @Option(
      names = "--control",
      description =
          "Take lines such as `room.grant {\"name\":\"ada\"}` on standard input, and answer each with a line of JSON.")
  boolean control;

  @Override
  public Integer call() throws IOException {
    Stayline.refuseGatewayOption(spec);
    CompletableFuture<None> signalled = ThisProgram.becomeServer();
    try (DevControl devControl = newControl(io)) {
      JsonNode stack =
          StaylineClient.waitFor(devControl.call(DevOperations.START.name(), Json.object()));
      json |= control;
      report(
          Json.object().put("event", "ready").setAll(stack.asObject()),
          "The room service is at %s, and its relay at %s\nTry `STAYLINE_HOME=%s stayline room show %s`. Ctrl-C stops both, and deletes that home."
              .formatted(
                  Json.text(stack, "service"),
                  Json.text(stack, "relay"),
                  Json.text(stack, "home"),
                  Json.text(stack, "roomId")));
      if (control) {
        Thread.ofPlatform()
            .daemon()
            .start(() -> {
              try {
                answerLines(devControl, Json.text(stack, "roomId", ""));
              } finally {
                signalled.complete(None.NONE);
              }
            });
      }
      signalled.join();
    }
    return DONE;
  }

  /** The stack's program is this one, unless {@code STAYLINE_DEV_PROGRAM} names another. */
  static List<String> program(Io io) {
    String named = io.variable("STAYLINE_DEV_PROGRAM");
    return named.isEmpty() ? ThisProgram.selfForMedia() : List.of(named);
  }

  public static DevControl newControl(Io io) {
    return new DevControl(
        program(io),
        Connector.DIRECT,
        service -> {
          try {
            return PairedGateways.endpointOf(io, service.isEmpty() ? " " : service).orElseThrow();
          } catch (WrongUse e) {
            throw ErrorCode.INVALID_PARAMS.because(
                "'service' is `local`, or a URL such as http://127.0.0.1:7829 with STAYLINE_TOKEN set");
          }
        });
  }

  /** Returns at the end of the input, or after {@code dev.stop}. */
  private void answerLines(DevControl devControl, String roomId) {
    Iterator<String> lines =
        new BufferedReader(new InputStreamReader(io.in(), UTF_8))
            .lines()
            .map(line -> line.replaceFirst("^\uFEFF", "").strip())
            .filter(line -> !line.isEmpty() && !line.startsWith("#"))
            .iterator();
    for (String operation = ""; !operation.equals(DevOperations.STOP.name()) && lines.hasNext(); ) {
      String[] words = lines.next().split("\\s+", 2);
      operation = words[0];
      ObjectNode answer = Json.object().put("operation", operation);
      try {
        answer.set(
            "result",
            StaylineClient.waitFor(
                devControl.call(
                    operation,
                    argumentsOf(operation, words.length > 1 ? words[1] : "{}", roomId))));
      } catch (StaylineException e) {
        answer.putObject("error").put("code", e.code()).put("message", e.getMessage());
      }
      io.json(answer);
    }
  }

  /** The stack's own room is meant wherever none is named. */
  private static ObjectNode argumentsOf(String operation, String text, String roomId) {
    if (!(InFlightCalls.treeOf(text.getBytes(UTF_8)) instanceof ObjectNode arguments)) {
      throw ErrorCode.PARSE_ERROR.because(
          "A control line is an operation's name, and then any parameters as one JSON object");
    }
    boolean aboutRoom =
        Operation.allIn(RoomOperations.class, DevOperations.class).stream()
            .anyMatch(each ->
                each.name().equals(operation)
                    && each.parameters().stream().anyMatch(name -> name.startsWith("roomId")));
    if (aboutRoom && !arguments.path("record").isString()) {
      arguments.putIfAbsent("roomId", Json.tree(roomId));
    }
    return arguments;
  }
}
