package dev.stayline.feature.workspace.review;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.workspace.Workspace;
import dev.stayline.ground.git.Commits;
import dev.stayline.ground.git.Repository;
import dev.stayline.ground.sandbox.Repositories;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.LastTurn;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Proposes a commit's message from a session's task. Blocks. */
record ProposedMessage(Store store) {
  private static final int SUBJECT_CHARS = 200;
  private static final int FIRST_EVENTS = 2000;

  /** The task's title for its first commit, and what was asked last for a later one. */
  String of(String sessionId, Workspace workspace) throws IOException, InterruptedException {
    SessionDetail session = SessionDetails.read(store, sessionId);
    String title = wholeTitleOf(session);
    if (!SessionDetails.place(store, sessionId).isInRepository()) {
      return title;
    }
    Repository repository = workspace.repository();
    if (repository.isMerging()) {
      return Repositories.textOf(Path.of(repository.gitPath("MERGE_MSG")))
          .lines()
          .findFirst()
          .filter(line -> line.startsWith("Merge"))
          .orElse("Merge");
    }
    boolean used =
        Commits.log(repository, null, null, 0, 20).commits().stream()
            .anyMatch(commit -> commit.message().lines().findFirst().orElse("").equals(title));
    LastTurn last = session.lastTurn();
    if (!used || last == null) {
      return title;
    }
    if (new ReviewTable(store)
        .comments(sessionId).stream()
            .anyMatch(each -> last.submissionId().equals(each.comment().submissionId()))) {
      return "Deal with review comments";
    }
    long seq = store.submission(sessionId, last.submissionId()).orElse(0);
    return switch (store
        .batchWith(sessionId, seq)
        .filter(_ -> seq > 0)
        .map(batch -> batch.slice(seq, seq).events().getFirst().payload())
        .orElse(null)) {
      case EventData.TurnStarted(List<JsonNode> content) -> subjectOf(content);
      case EventData.PromptQueued(List<JsonNode> content) -> subjectOf(content);
      case null, default -> title;
    };
  }

  /** A title that was cut from the first prompt is given back the rest of its line. */
  private String wholeTitleOf(SessionDetail session) {
    String title = requireNonNullElse(session.title(), "");
    for (long seq = 1; title.endsWith("…") && seq <= Math.min(session.lastSeq(), FIRST_EVENTS); ) {
      EventBatch batch = store.batchWith(session.sessionId(), seq).orElse(null);
      if (batch == null) {
        break;
      }
      for (Event event : batch.events()) {
        if (event.payload() instanceof EventData.TurnStarted(List<JsonNode> content)) {
          return subjectOf(content);
        }
      }
      seq = batch.lastSeq() + 1;
    }
    return title;
  }

  private static String subjectOf(List<JsonNode> prompt) {
    return Excerpt.of(
        Content.plainText(prompt).strip().lines().findFirst().orElse(""), SUBJECT_CHARS);
  }
}
