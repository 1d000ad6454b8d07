package dev.stayline.cli.session;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SearchOperations.Hit;
import dev.stayline.protocol.operation.SearchOperations.HitPage;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "search", description = "Find messages in all sessions, newest first.")
public final class SearchCommand extends ClientCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "WORD",
      description = "Words that must all be in one message. An argument with spaces is a phrase.")
  List<String> words = new ArrayList<>();

  @Option(
      names = {"-s", "--session"},
      paramLabel = "SESSION",
      description = "Only in this session.")
  @Nullable String session;

  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "Default: ${DEFAULT-VALUE}; at most 100.")
  int limit = 20;

  @Override
  public Integer call() {
    String query =
        words.stream()
            .map(word ->
                word.strip().contains(" ") && !word.contains("\"") ? "\"" + word + "\"" : word)
            .collect(joining(" "));
    HitPage page =
        ask(
            SearchOperations.SEARCH,
            new SearchSessions(
                query, session == null ? null : session(session).sessionId(), null, limit));
    if (json) {
      return report(page, "");
    }
    for (Hit hit : page.hits()) {
      io.say(
          "%s  event %d, %s, in \"%s\"\n    %s: %s"
              .formatted(
                  hit.sessionId(),
                  hit.seq(),
                  Times.ago(hit.at()),
                  Excerpt.of(requireNonNullElse(hit.title(), ""), 40),
                  hit.voice(),
                  hit.excerpt()));
    }
    if (page.indexing() || page.more() || page.hits().isEmpty()) {
      io.note(
          page.indexing()
              ? "The index is still catching up, so some may be missing."
              : page.more() ? "There are more; add a word, or raise --limit." : "Nothing found.");
    }
    return DONE;
  }
}
