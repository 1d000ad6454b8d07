package dev.stayline.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.display.Times;
import dev.stayline.cli.display.Transcript;
import dev.stayline.proof.TrustedKeys;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.PromptEdited;
import dev.stayline.protocol.event.EventData.PromptQueued;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionCreated;
import dev.stayline.protocol.event.EventData.TurnCancelling;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.proof.Author;
import dev.stayline.protocol.proof.BadTranscriptException;
import dev.stayline.protocol.proof.TranscriptLines;
import dev.stayline.protocol.proof.TranscriptVerifier;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.room.record.RecordVerifier;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;

@Command(
    name = "verify",
    description =
        "Check an exported transcript or room's record with no gateway, and say who did what.")
final class VerifyCommand extends Subcommand {
  private static final int MAX_LINE_BYTES = 1 << 30;
  private static final int START_BYTES = 2048;
  private static final String SAVED_AGAIN =
      "The file has been saved again with other line ends or another encoding. Export it with --output, and copy it as it is";

  @Parameters(
      paramLabel = "FILE",
      description =
          "What `stayline export` or `stayline room export` wrote, or - for standard input.")
  String file = "";

  @Option(
      names = "--key",
      description =
          "The gateway's public key: its signing.pub or hosts.pub, 64 hexadecimal digits, or the name of a paired gateway. May be repeated. Default: this home's.")
  List<String> keys = new ArrayList<>();

  /** Something that a device or a rule did. */
  record Act(long seq, String at, String by, String name, String action, String what) {}

  private final List<Act> acts = new ArrayList<>();
  private final Map<String, String> questions = new HashMap<>();
  private final Set<String> queued = new HashSet<>();

  @Override
  public Integer call() throws IOException {
    Stayline.refuseGatewayOption(spec);
    List<VerifyingKey> trusted = new ArrayList<>();
    for (String key : keys.isEmpty() ? List.of(Remotes.LOCAL) : keys) {
      trusted.addAll(keys(key));
    }
    if (!file.equals("-")
        && (!Files.isReadable(Path.of(file)) || Files.isDirectory(Path.of(file)))) {
      throw new IOException(file + " is not a file that can be read");
    }
    try (InputStream in =
        new BufferedInputStream(
            file.equals("-") ? System.in : Files.newInputStream(Path.of(file)))) {
      in.mark(START_BYTES);
      String start = new String(in.readNBytes(START_BYTES), StandardCharsets.ISO_8859_1);
      in.reset();
      return RecordVerifier.recognises(start.lines().findFirst().orElse(""))
          ? verifyRoom(in.readNBytes(MAX_LINE_BYTES), trusted)
          : passed(verify(new Lines(in), trusted));
    } catch (BadTranscriptException e) {

      report(
          Json.object()
              .put("valid", false)
              .put("firstBadSeq", e.seq())
              .put("reason", e.getMessage()),
          refusal(String.valueOf(e.getMessage())));
      return FAILED;
    }
  }

  private static String refusal(String reason) {
    return "NOT VERIFIED. "
        + reason
        + (reason.contains("another key")
            ? ". If that is a gateway that you trust, get its key from it and give that with --key."
            : ".");
  }

  private static boolean isSavedAgain(String firstLine) {
    return firstLine.endsWith("\r")
        || Stream.of("\u00ef\u00bb\u00bf", "\u00ff\u00fe", "\u00fe\u00ff", "{\0", "\0{")
            .anyMatch(firstLine::startsWith);
  }

  private int verifyRoom(byte[] bytes, List<VerifyingKey> trusted) {
    String record = new String(bytes, StandardCharsets.ISO_8859_1);
    Verdict verdict =
        isSavedAgain(record.substring(0, Math.max(0, record.indexOf('\n'))))
            ? new Verdict(false, "heads", 1L, SAVED_AGAIN, null, null, null, null, null)
            : RecordVerifier.verify(record, trusted);
    RoomSummary room = verdict.room();
    if (room == null) {
      report(verdict, refusal(String.valueOf(verdict.reason())));
      return FAILED;
    }
    report(
        verdict,
        "Verified: all %d records of the room %s (%s), as of %s. %s\n"
            .formatted(
                verdict.records(),
                room.roomId(),
                room.title(),
                Times.local(requireNonNull(verdict.asOf())),
                room.open() ? room.present() + " present." : "It is closed."));
    RoomCommand.table(
        json
            ? List.of()
            : Stream.concat(
                    requireNonNull(verdict.present()).stream(),
                    requireNonNull(verdict.left()).stream())
                .toList());
    return DONE;
  }

  private static List<VerifyingKey> keys(String given) throws IOException {
    Optional<VerifyingKey> literal = VerifyingKey.parse(given);
    if (literal.isPresent()) {
      return List.of(literal.get());
    }
    boolean local = given.equals(Remotes.LOCAL);
    Path path = local ? Io.home().publicKeyFile() : Path.of(given);
    if (Files.isRegularFile(path)) {
      try {
        List<VerifyingKey> found = VerifyingKey.parseAll(Utf8.decodeFile(Files.readAllBytes(path)));
        if (found.isEmpty()) {
          throw new IOException(path + " holds no Ed25519 public key");
        }
        return local ? new TrustedKeys(Io.home(), found.getFirst()).all() : found;
      } catch (Utf8.NotTextException e) {
        throw new IOException(path + " is not a key in PEM text", e);
      }
    }
    return Remotes.read()
        .find(given)
        .map(Remotes.Paired::keys)
        .filter(found -> !found.isEmpty())
        .orElseThrow(() ->
            new WrongUse(
                (given.equals(Remotes.LOCAL)
                        ? "No gateway has run on this home, so it has no key. "
                        : "")
                    + "--key takes the gateway's signing.pub, its 64 hexadecimal digits, or the name under which it was paired"
                    + Remotes.inUse().map(name -> ", such as --key " + name).orElse("")));
  }

  private TranscriptVerifier verify(Lines lines, List<VerifyingKey> trusted)
      throws IOException, BadTranscriptException {
    byte[] first = requireNonNullElse(lines.next(), new byte[0]);
    if (isSavedAgain(new String(first, StandardCharsets.ISO_8859_1))) {
      throw new BadTranscriptException(0, SAVED_AGAIN);
    }
    TranscriptVerifier verifier = new TranscriptVerifier(first, trusted);
    Map<String, String> names =
        verifier.header().authors().stream()
            .collect(Collectors.toMap(Author::deviceId, Author::name));
    for (byte[] line; (line = lines.next()) != null; ) {
      Event event = verifier.next(line);
      note(event, names);
    }
    verifier.finish();
    if (!lines.endedWithLineFeed) {
      throw new BadTranscriptException(
          verifier.header().events(), "The last line has lost its line feed");
    }
    return verifier;
  }

  private void note(Event event, Map<String, String> names) {
    BiConsumer<String, String> did =
        (action, what) -> {
          String by = event.by();
          if (by != null) {
            acts.add(
                new Act(
                    event.seq(),
                    event.at(),
                    by,
                    names.getOrDefault(by, by),
                    action,
                    Content.excerpt(what, 300)));
          }
        };
    switch (event.payload()) {
      case SessionCreated created ->
          did.accept("started", created.agent() + " in " + created.cwd());
      case PromptQueued(List<JsonNode> content) -> {
        queued.add(String.valueOf(event.submissionId()));
        did.accept("prompted", Content.plainText(content));
      }
      case PromptEdited edit when edit.content() != null ->
          did.accept("reworded", Content.plainText(edit.content()));
      case PromptRemoved _ -> did.accept("withdrew", "a queued prompt");
      case TurnStarted(List<JsonNode> content)
          when !queued.remove(String.valueOf(event.submissionId())) ->
          did.accept("prompted", Content.plainText(content));
      case TurnCancelling _ -> did.accept("cancelled", "the turn");
      case RequestOpened request -> questions.put(request.requestId(), request.subject());
      case RequestResolved answer ->
          did.accept(
              answer.verdict(),
              questions.remove(answer.requestId())
                  + (answer.rule() == null ? "" : " (" + answer.rule() + ")"));
      case PolicyChanged(List<Rule> rules) -> did.accept("set rules", Rule.describe(rules));
      default -> {}
    }
  }

  private int passed(TranscriptVerifier verifier) {
    TranscriptLines.Header header = verifier.header();
    if (json) {
      Io.json(
          Json.object()
              .put("valid", true)
              .setAll(Json.tree(header).asObject())
              .put("signedUpTo", verifier.signedUpTo())
              .putPOJO("acts", acts));
      return DONE;
    }
    Io.say(
        "Verified: all %d events of the session %s, as of %s.\nSigned by %s\n"
            .formatted(
                header.events(),
                header.sessionId(),
                Times.local(header.exportedAt()),
                header.key()));
    Io.table(
        List.of("EVENT", "TIME", "WHO", "DID", ""),
        acts.stream()
            .map(act ->
                List.of(
                    Long.toString(act.seq()),
                    Times.local(act.at()),
                    Transcript.author(act.by(), act.name()),
                    act.action(),
                    act.what())));
    if (!acts.isEmpty() && acts.getLast().seq() > verifier.signedUpTo()) {
      Io.say(
          "\nThe events after %d are in no finished turn, so they were signed only at the export."
              .formatted(verifier.signedUpTo()));
    }
    return DONE;
  }

  /** Splits a stream at line feeds, and changes no byte. */
  private static final class Lines {
    private final InputStream in;
    private final byte[] buffer = new byte[64 * 1024];
    private int start;
    private int end;
    boolean endedWithLineFeed = true;

    Lines(InputStream in) {
      this.in = in;
    }

    byte @Nullable [] next() throws IOException {
      ByteSink line = new ByteSink(256);
      while (line.size() < MAX_LINE_BYTES) {
        int feed = ByteScan.indexOf('\n', buffer, start, end);
        line.add(buffer, start, feed < 0 ? end : feed);
        if (feed >= 0) {
          start = feed + 1;
          return line.toArray();
        }
        start = 0;
        end = Math.max(0, in.read(buffer));
        if (end == 0) {
          endedWithLineFeed &= line.size() == 0;
          return line.size() == 0 ? null : line.toArray();
        }
      }
      throw new IOException("This file has a line of over 1 GiB, which no transcript has");
    }
  }
}
