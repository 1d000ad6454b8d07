package dev.stayline.feature.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.Core;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventBatch;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.ProofOperations.AuthorList;
import dev.stayline.protocol.operation.ProofOperations.ExportPart;
import dev.stayline.protocol.operation.ProofOperations.ExportSession;
import dev.stayline.protocol.proof.Author;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.proof.TranscriptLines;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes signed transcripts, a part at a time. The first part signs where the session stands, and
 * the cursor carries the rest, so nothing is kept between parts and a forged cursor gets nothing
 * signed. Blocks.
 */
record Exports(Core core) {
  private static final Pattern CURSOR = Pattern.compile("(\\d{1,18}):(\\d{1,18}):([0-9a-f]{64})");
  private static final int PART_BYTES = 1 << 20;

  public AuthorList authors(String sessionId) {
    return new AuthorList(authorsOf(session(sessionId)));
  }

  public ExportPart part(ExportSession request) {
    String id = request.sessionId();
    StoredSession session = session(id);
    long stored = session.row().summary().lastSeq();
    ByteSink text = new ByteSink(PART_BYTES);
    if (request.cursor() == null) {
      TranscriptLines.writeHeader(
          new TranscriptLines.Header(
              TranscriptLines.FORMAT,
              id,
              stored,
              session.row().head(),
              authorsOf(session),
              Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
              core.key().publicKey().hex()),
          core.key(),
          text);
      return events(id, 0, stored, new Chain(Chain.originOf(id)), text);
    }
    Matcher cursor = CURSOR.matcher(request.cursor());
    if (!cursor.matches() || Long.parseLong(cursor.group(2)) > stored) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'cursor' must be the 'nextCursor' of an earlier part");
    }
    return events(
        id,
        Long.parseLong(cursor.group(1)),
        Long.parseLong(cursor.group(2)),
        new Chain(cursor.group(3)),
        text);
  }

  private ExportPart events(String id, long after, long last, Chain chain, ByteSink text) {
    long written = after;
    while (written < last && text.size() < PART_BYTES) {
      EventBatch batch = core.history().catchUp(id, written + 1, last);
      TranscriptLines.writeEvents(batch, chain, text);
      written = batch.lastSeq();
    }
    return new ExportPart(
        new String(text.array(), 0, text.size(), UTF_8),
        written < last ? written + ":" + last + ":" + chain.head() : null);
  }

  private StoredSession session(String id) {
    return core.store().session(id).orElseThrow(() -> StoredSession.notFound(id));
  }

  private List<Author> authorsOf(StoredSession session) {
    return SessionDetails.authors(session).stream()
        .map(id -> new Author(id, core.devices().nameOf(id)))
        .toList();
  }
}
