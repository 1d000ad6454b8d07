package dev.stayline.cli.records;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.PairedGateways;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.display.Times;
import dev.stayline.cli.display.Transcript;
import dev.stayline.cli.rooms.RoomCommand;
import dev.stayline.core.access.TrustedKeys;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.operation.RoomOperations.Verdict;
import dev.stayline.protocol.proof.Author;
import dev.stayline.protocol.proof.BadTranscriptException;
import dev.stayline.protocol.proof.TranscriptLines;
import dev.stayline.protocol.proof.TranscriptVerifier;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import dev.stayline.room.record.RecordVerifier;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "verify",
    description =
        "Check an exported transcript or room's record with no gateway, and say who did what.")
public final class VerifyCommand extends Subcommand {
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

  private final TranscriptActions done = new TranscriptActions();

  @Override
  public Integer call() throws IOException {
    Stayline.refuseGatewayOption(spec);
    List<VerifyingKey> trusted = new ArrayList<>();
    for (String key : keys.isEmpty() ? List.of(PairedGateways.LOCAL) : keys) {
      trusted.addAll(keys(key));
    }
    if (!file.equals("-")
        && (!Files.isReadable(io.folder().resolve(file))
            || Files.isDirectory(io.folder().resolve(file)))) {
      throw new IOException(file + " is not a file that can be read");
    }
    try (InputStream in =
        new BufferedInputStream(
            file.equals("-") ? io.in() : Files.newInputStream(io.folder().resolve(file)))) {
      in.mark(START_BYTES);
      String start = new String(in.readNBytes(START_BYTES), StandardCharsets.ISO_8859_1);
      in.reset();
      return RecordVerifier.recognises(start.lines().findFirst().orElse(""))
          ? verifyRoom(in.readNBytes(ExactLines.MAX_LINE_BYTES), trusted)
          : passed(verify(new ExactLines(in), trusted));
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
        io,
        json
            ? List.of()
            : Stream.concat(
                    requireNonNull(verdict.present()).stream(),
                    requireNonNull(verdict.left()).stream())
                .toList());
    return DONE;
  }

  private List<VerifyingKey> keys(String given) throws IOException {
    Optional<VerifyingKey> literal = VerifyingKey.parse(given);
    if (literal.isPresent()) {
      return List.of(literal.get());
    }
    boolean local = given.equals(PairedGateways.LOCAL);
    Path path = local ? io.home().publicKeyFile() : io.folder().resolve(given);
    if (Files.isRegularFile(path)) {
      try {
        List<VerifyingKey> found =
            VerifyingKey.parseAll(TextForm.unicodeOf(Files.readAllBytes(path)));
        if (found.isEmpty()) {
          throw new IOException(path + " holds no Ed25519 public key");
        }
        return local ? new TrustedKeys(io.home(), found.getFirst()).all() : found;
      } catch (NotUnicodeException e) {
        throw new IOException(path + " is not a key in PEM text", e);
      }
    }
    return PairedGateways.read(io)
        .find(given)
        .map(PairedGateways.Paired::keys)
        .filter(found -> !found.isEmpty())
        .orElseThrow(() ->
            new WrongUse(
                (given.equals(PairedGateways.LOCAL)
                        ? "No gateway has run on this home, so it has no key. "
                        : "There is no file or gateway called %s. ".formatted(given))
                    + "--key takes the gateway's signing.pub, its 64 hexadecimal digits, or the name under which it was paired"
                    + PairedGateways.inUse(io).map(name -> ", such as --key " + name).orElse("")));
  }

  private TranscriptVerifier verify(ExactLines lines, List<VerifyingKey> trusted)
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
      done.note(event, names);
    }
    verifier.finish();
    if (!lines.endedWithLineFeed) {
      throw new BadTranscriptException(
          verifier.header().events(), "The last line has lost its line feed");
    }
    return verifier;
  }

  private int passed(TranscriptVerifier verifier) {
    TranscriptLines.Header header = verifier.header();
    List<TranscriptActions.Act> acts = done.all();
    if (json) {
      io.json(
          Json.object()
              .put("valid", true)
              .setAll(Json.tree(header).asObject())
              .put("signedUpTo", verifier.signedUpTo())
              .putPOJO("acts", acts));
      return DONE;
    }
    io.say(
        "Verified: all events of the session %2$s up to number %1$d, as of %3$s.\nSigned by %4$s\n"
            .formatted(
                header.events(),
                header.sessionId(),
                Times.local(header.exportedAt()),
                header.key()));
    io.table(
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
      io.say(
          "\nThe events after %d are in no finished turn, so they were signed only at the export."
              .formatted(verifier.signedUpTo()));
    }
    return DONE;
  }
}
