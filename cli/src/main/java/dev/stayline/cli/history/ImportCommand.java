package dev.stayline.cli.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.client.StaylineClient;
import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.agent.known.KnownAgents;
import dev.stayline.feature.handover.HandoverOperations;
import dev.stayline.feature.handover.HandoverOperations.AgentConversation;
import dev.stayline.feature.handover.HandoverOperations.ConversationList;
import dev.stayline.feature.handover.HandoverOperations.FindConversations;
import dev.stayline.feature.handover.HandoverOperations.ImportSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.text.Excerpt;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description = "List the conversations begun in agents' own programs here, or import one.")
public final class ImportCommand extends ClientCommand {
  @Parameters(arity = "0..1", paramLabel = "ID", description = "A conversation's id, or its start.")
  @Nullable String id;

  @Option(
      names = {"-a", "--agent"},
      paramLabel = "NAME",
      description = "Default: each of the well-known agents that is installed.")
  @Nullable String agent;

  @Option(
      names = {"-C", "--cwd"},
      paramLabel = "FOLDER",
      description = "Default: this one.")
  @Nullable Path cwd;

  private record Found(String agent, AgentConversation conversation) {}

  @Override
  public Integer call() {
    String folder = requireNonNullElse(cwd, io.folder()).toAbsolutePath().normalize().toString();
    io.noteIfAtTerminal("Asking the agents…");
    List<Found> found = find(folder);
    if (id == null) {
      return list(found);
    }
    String given = id;
    List<Found> matches =
        found.stream()
            .filter(each -> each.conversation().agentSessionId().startsWith(given))
            .toList();
    if (matches.size() > 1) {
      list(matches);
      throw new WrongUse("'%s' matches several conversations".formatted(given));
    }
    if (matches.isEmpty() && agent == null) {
      throw ErrorCode.NOT_FOUND.because(
          "No agent has such a conversation in this folder. `stayline import` lists them");
    }
    SessionDetail session =
        ask(
            HandoverOperations.IMPORT,
            matches.isEmpty()
                ? new ImportSession(requireNonNull(agent), folder, given)
                : new ImportSession(
                    matches.getFirst().agent(),
                    folder,
                    matches.getFirst().conversation().agentSessionId()));
    return report(session, "Imported. To go on: stayline attach " + session.sessionId());
  }

  private List<Found> find(String folder) {
    List<String> agents =
        agent != null
            ? List.of(agent)
            : ask(GatewayOperations.AGENTS, None.NONE).agents().stream()
                .filter(each ->
                    each.ready()
                        && KnownAgents.named(each.name()).flatMap(KnownAgent::kind).isPresent())
                .map(AgentInfo::name)
                .toList();
    Map<String, CompletableFuture<ConversationList>> asked = new LinkedHashMap<>();
    agents.forEach(name ->
        asked.put(
            name,
            client()
                .insist(HandoverOperations.CONVERSATIONS, new FindConversations(name, folder))));
    List<Found> found = new ArrayList<>();
    asked.forEach((name, list) -> {
      try {
        StaylineClient.waitFor(list)
            .conversations()
            .forEach(each -> found.add(new Found(name, each)));
      } catch (StaylineException e) {
        if (agent != null && id == null) {
          throw e;
        }
        io.note(name + ": " + e.getMessage());
      }
    });
    found.sort(
        Comparator.comparing((Found each) -> Objects.toString(each.conversation().updatedAt(), ""))
            .reversed());
    return found;
  }

  private int list(List<Found> found) {
    if (json) {
      found.forEach(
          each -> io.json(Json.tree(each.conversation()).asObject().put("agent", each.agent())));
    } else if (found.isEmpty()) {
      io.note("No agent has a conversation in this folder.");
    } else {
      io.table(
          List.of("ID", "AGENT", "ACTIVE", "SESSION", "TITLE"),
          found.stream().map(ImportCommand::row));
      io.noteIfAtTerminal("To import one: stayline import ID");
    }
    return DONE;
  }

  private static List<String> row(Found found) {
    AgentConversation each = found.conversation();
    return List.of(
        each.agentSessionId(),
        found.agent(),
        each.updatedAt() == null ? "-" : Times.ago(each.updatedAt()),
        Objects.toString(each.sessionId(), "-"),
        Excerpt.of(Objects.toString(each.title(), ""), 60));
  }
}
