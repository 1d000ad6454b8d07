package dev.stayline.cli.session;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.TermsOptions;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.PromptStored;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(name = "send", description = "Send a prompt, and return once it is stored.")
public final class SendCommand extends ClientCommand {
  @Parameters(
      index = "0",
      paramLabel = "SESSION",
      description =
          "A session's title, its id or the start of that, or . for the one that works here.")
  String session = "";

  @Parameters(
      index = "1..*",
      paramLabel = "PROMPT",
      description =
          "The prompt. Text on standard input is added to it, or is the prompt if none is given.")
  List<String> words = new ArrayList<>();

  @Option(
      names = "--submission-id",
      paramLabel = "ID",
      description =
          "An id for the prompt. A prompt that is sent again with the same id runs only once.")
  String submissionId = Ids.next();

  @Option(
      names = "--now",
      description =
          "Do not wait for the turn under way. An agent that cannot take it in is interrupted.")
  boolean now;

  @Mixin TermsOptions terms = new TermsOptions();

  @Mixin PromptOptions source = new PromptOptions();

  @Override
  public Integer call() throws IOException {
    List<JsonNode> content = source.content(io, words);
    String sessionId = session(session).sessionId();
    PromptStored stored =
        ask(
            TurnOperations.PROMPT,
            new SendPrompt(
                sessionId,
                null,
                content,
                submissionId,
                now ? true : null,
                terms.check,
                terms.bounds()));
    return report(
        stored,
        "The prompt is saved, and %s. `stayline log %s --follow` shows the reply."
            .formatted(now ? "goes to the agent now" : "runs after any earlier ones", sessionId));
  }
}
