package dev.stayline.cli.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.tika.Tika;
import org.apache.tika.mime.MimeTypes;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Where {@code run} and {@code send} get a prompt, and what goes with it. */
final class PromptOptions {
  /** In base64, this leaves room in a message. */
  private static final int MAX_BYTES = 20 << 20;

  private static final String STANDARD_INPUT = "Standard input";

  /** What models take as a picture or a sound. Any other file goes as a resource. */
  private static final Pattern MEDIA =
      Pattern.compile("image/(png|jpeg|gif|webp)|audio/(wav|mpeg)");

  private static final String PDF = "application/pdf";

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "Read the prompt from this file.")
  @Nullable Path file;

  @Option(
      names = "--attach",
      paramLabel = "FILE",
      description = "Send an image or another file with it. May be repeated.")
  List<Path> attachments = new ArrayList<>();

  @Option(
      names = "--encoding",
      description =
          "Of those files and of standard input, such as windows-1251. Default: what their bytes show.")
  @Nullable String encoding;

  @Option(
      names = "--no-stdin",
      description = "Leave standard input alone. Default: what is piped in follows the prompt.")
  boolean noStdin;

  private int bytesRead;

  /** With no words and no file, or only a dash, the prompt is on standard input. */
  List<JsonNode> content(Io io, List<String> words) throws IOException {
    if (file != null && !words.isEmpty()) {
      throw new Subcommand.WrongUse(
          "Give the prompt as arguments or with --file, not both. --attach sends a file along with a prompt");
    }
    String text;
    if (file == null
        && (words.equals(List.of("-")) || (words.isEmpty() && !noStdin && !io.interactive()))) {
      text = promptIn(io, STANDARD_INPUT, counted(io.in()));
    } else {
      text = file != null ? promptIn(io, file.toString(), read(file)) : String.join(" ", words);
      String piped = piped(io);
      text = piped.isBlank() ? text : text + "\n\n" + piped;
    }
    if (text.isBlank() && attachments.isEmpty()) {
      throw new Subcommand.WrongUse(
          "The prompt is empty. Give it as arguments, with --file, or on standard input");
    }
    List<JsonNode> blocks =
        new ArrayList<>(text.isBlank() ? List.of() : List.of(Content.text(text)));
    for (Path attachment : attachments) {
      blocks.add(attach(io, attachment, read(attachment)));
    }
    return blocks;
  }

  private String piped(Io io) throws IOException {
    boolean attached =
        attachments.stream().anyMatch(path -> path.toString().matches("/dev/(stdin|fd/0)"));
    Optional<InputStream> in = noStdin || attached ? Optional.empty() : PipedInput.open(io);
    return in.isEmpty() ? "" : promptIn(io, STANDARD_INPUT, counted(in.get()));
  }

  private String promptIn(Io io, String name, byte[] bytes) {
    return decode(io, name, bytes)
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "%s is binary, and no prompt. --attach sends such a file; for UTF-16 with no byte-order mark, give --encoding",
                name));
  }

  /** The URI is no {@code file:} one, since the agent may be on another machine. */
  private JsonNode attach(Io io, Path path, byte[] bytes) {
    String uri =
        "attachment:" + URLEncoder.encode(path.getFileName().toString(), UTF_8).replace("+", "%20");
    String type = typeOf(bytes);
    if (MEDIA.matcher(type).matches()) {
      ObjectNode block =
          Json.object()
              .put("type", type.replaceFirst("/.*", ""))
              .put("mimeType", type)
              .put("data", Base64.getEncoder().encodeToString(bytes));
      return type.startsWith("image") ? block.put("uri", uri) : block;
    }
    ObjectNode resource = Json.object().put("uri", uri);
    Optional<String> text =
        type.equals(PDF) ? Optional.empty() : decode(io, path.toString(), bytes);
    if (text.isPresent()) {
      resource.put("mimeType", "text/plain").put("text", text.get());
    } else {
      resource
          .put("mimeType", type.equals(PDF) ? PDF : "application/octet-stream")
          .put("blob", Base64.getEncoder().encodeToString(bytes));
    }
    return Json.object().put("type", "resource").set("resource", resource);
  }

  /**
   * Text is not put to Tika, which takes any mention of %PDF- for a PDF. A PDF may be all ASCII.
   */
  private static String typeOf(byte[] bytes) {
    if (new String(bytes, 0, Math.min(bytes.length, 5), UTF_8).equals("%PDF-")) {
      return PDF;
    }
    // Agents know WAV only by its common name.
    return TextForm.of(bytes, true, null).isPresent()
        ? "text/plain"
        : new Tika(MimeTypes.getDefaultMimeTypes()).detect(bytes).replace("vnd.wave", "wav");
  }

  private Optional<String> decode(Io io, String name, byte[] bytes) {
    return TextForm.of(bytes, true, encoding)
        .map(form -> {
          String text = form.decode(bytes, form.markLength(), bytes.length);
          if (!form.isExact(text, bytes, form.markLength(), bytes.length)) {
            throw ErrorCode.INVALID_PARAMS.because(
                "%s is not valid %s throughout", name, form.name());
          }
          if (encoding == null && form.charset().equals(TextForm.LEGACY)) {
            io.note(
                name + " is not UTF-8, and was read as windows-1252. --encoding names another.");
          }
          return text;
        });
  }

  private byte[] read(Path path) throws IOException {
    try (InputStream in = Files.newInputStream(path)) {
      return counted(in);
    } catch (IOException e) {
      throw FileErrors.about(path.toString(), e);
    }
  }

  private byte[] counted(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_BYTES - bytesRead + 1);
    bytesRead += bytes.length;
    if (bytesRead > MAX_BYTES) {
      throw ErrorCode.TOO_LARGE.because(
          "A prompt and its attachments may have %d MiB. `stayline push` puts a larger file in the workspace",
          MAX_BYTES >> 20);
    }
    return bytes;
  }
}
