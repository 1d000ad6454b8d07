package dev.stayline.cli.programs;

import dev.stayline.boot.Features;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Operation;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

@Command(
    name = "call",
    description = "Call any operation, and print its result. With none, list them.")
public final class CallCommand extends ClientCommand {
  @Parameters(index = "0", arity = "0..1", paramLabel = "OPERATION")
  @Nullable String operation;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "JSON",
      description = "The parameters, or - for standard input. Default: none.")
  String params = "{}";

  @Override
  public Integer call() throws IOException {
    if (operation == null) {
      return list();
    }
    JsonNode parsed;
    try {
      parsed = Json.INBOUND.readTree(params.equals("-") ? io.readInput() : params);
    } catch (JacksonException e) {
      throw new WrongUse(
          "The parameters must be JSON, such as '{\"sessionId\":\"abc\"}': "
              + e.getOriginalMessage());
    }
    JsonNode result = StaylineClient.waitFor(client().call(operation, parsed));
    io.out().println(Printable.json(json ? result.toString() : result.toPrettyString()));
    return DONE;
  }

  private int list() {
    for (Operation<?, ?> each : Features.operations()) {
      report(
          Json.object()
              .put("name", each.name())
              .put("role", each.role().toString())
              .putPOJO("parameters", each.parameters())
              .put("summary", each.summary()),
          "%s(%s)\n    %s"
              .formatted(each.name(), String.join(", ", each.parameters()), each.summary()));
    }
    return DONE;
  }
}
