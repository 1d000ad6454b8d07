package dev.stayline.cli.session;

import dev.stayline.cli.chat.Answers;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.AllowByRule;
import dev.stayline.protocol.operation.PolicyOperations.Reach;
import dev.stayline.protocol.operation.PolicyOperations.RequestRef;
import dev.stayline.protocol.operation.PolicyOperations.RuleOffer;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "approve", description = "Allow what an agent asks, or fill in its form.")
public final class ApproveCommand extends AnswerCommand {
  @Option(names = "--always", description = "Let the agent remember the answer.")
  boolean always;

  @Option(
      names = "--option",
      paramLabel = "ID",
      description = "Choose this one of the agent's options.")
  @Nullable String optionId;

  @Option(
      names = "--field",
      paramLabel = "NAME=VALUE",
      description = "A field of the agent's form.")
  Map<String, String> fields = new LinkedHashMap<>();

  @Option(
      names = "--rule",
      paramLabel = "WHERE",
      description =
          "Also add a rule for its like: for this session, this repository or everywhere. At a terminal the rule is shown first.")
  @Nullable Reach reach;

  /** Throws why if there is none. */
  public static RuleOffer offerFor(ClientCommand command, String sessionId, RequestOpened request) {
    RuleOffer offer =
        command.ask(PolicyOperations.OFFER, new RequestRef(sessionId, request.requestId()));
    if (offer.rules().isEmpty()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "No rule could allow this request, so it can only be allowed once. `stayline policy test` says why");
    }
    return offer;
  }

  @Override
  void send(Respond answer, RequestOpened request) {
    if (reach == null) {
      super.send(answer, request);
      return;
    }
    List<Rule> rules = offerFor(this, answer.sessionId(), request).rules();
    String what =
        Printable.line(Rule.describe(rules))
            + switch (reach) {
              case SESSION -> ", for this session";
              case REPOSITORY -> ", for this repository";
              case EVERYWHERE -> ", everywhere";
            };
    if (io.interactive() && !io.confirm("Add " + what + "?")) {
      throw ErrorCode.CANCELLED.because("Nothing was added, and the request still waits");
    }
    once(
        PolicyOperations.REMEMBER,
        new AllowByRule(answer.sessionId(), request.requestId(), reach, rules));
    io.note("Added " + what + ".");
  }

  @Override
  Respond answer(String sessionId, RequestOpened request) {
    if (request.kind() == RequestOpened.Kind.ELICITATION) {
      return Answers.accept(sessionId, request, fields);
    }
    return optionId != null
        ? new Respond(sessionId, request.requestId(), optionId, null)
        : Answers.allow(sessionId, request, always);
  }

  @Override
  String verb() {
    return optionId == null ? "Approved" : "Answered " + optionId;
  }
}
