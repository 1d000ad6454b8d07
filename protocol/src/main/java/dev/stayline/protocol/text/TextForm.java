package dev.stayline.protocol.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.operation.WorkspaceOperations.LineEnds;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** How a file spells its text: an encoding, and perhaps a byte-order mark before it. */
public record TextForm(Charset charset, boolean byteOrderMark) {
  public static final TextForm PLAIN = new TextForm(UTF_8, false);

  /**
   * What text that is not Unicode is taken for. The bytes cannot tell one such encoding from
   * another.
   */
  public static final Charset LEGACY = Charset.forName("windows-1252");

  private static final List<Charset> MARKED =
      List.of(UTF_8, StandardCharsets.UTF_16LE, StandardCharsets.UTF_16BE);

  /**
   * Judges a file by its start, or returns nothing if it is binary.
   *
   * @param whole whether the file ends there; if not, its last character may be cut
   * @param named the encoding, if somebody knows it
   */
  public static Optional<TextForm> of(byte[] start, boolean whole, @Nullable String named) {
    if (named != null) {
      TextForm marked = new TextForm(charsetNamed(named), true);
      return Optional.of(new TextForm(marked.charset, marked.isMarkOf(start)));
    }
    for (Charset charset : MARKED) {
      TextForm form = new TextForm(charset, true);
      if (form.isMarkOf(start)) {
        return Optional.of(form)
            .filter(_ ->
                form.decode(start, form.markLength(), Math.min(start.length, 8192)).indexOf(0) < 0);
      }
    }
    if (ByteScan.indexOf('\0', start, 0, start.length) >= 0) {
      return Optional.empty();
    }
    if (Utf8.isValid(start, 0, whole ? start.length : PLAIN.boundaryAt(start, start.length - 1))) {
      return Optional.of(PLAIN);
    }
    // Random bytes are one in ten such controls, and text has next to none.
    long controls =
        IntStream.range(0, start.length)
            .filter(
                i -> start[i] > 0 && start[i] < ' ' && "\t\n\f\r\u001b\u001a".indexOf(start[i]) < 0)
            .count();
    return controls * 50 > start.length
        ? Optional.empty()
        : Optional.of(new TextForm(LEGACY, false));
  }

  /** Refuses an encoding in which a range could not be cut at a character. */
  public static Charset charsetNamed(String name) {
    try {
      Charset charset = Charset.forName(name);
      if (MARKED.contains(charset)
          || (charset.canEncode() && charset.newEncoder().maxBytesPerChar() == 1)) {
        return charset;
      }
    } catch (IllegalArgumentException unknown) {
      throw ErrorCode.INVALID_PARAMS.because(
          "There is no encoding named '%s'", Content.excerpt(name, 40));
    }
    throw ErrorCode.INVALID_PARAMS.because(
        "The encoding must be utf-8, utf-16le, utf-16be or one of single bytes, such as windows-1251");
  }

  public String name() {
    return charset.name().toLowerCase(Locale.ROOT);
  }

  public int markLength() {
    return mark().length;
  }

  private byte[] mark() {
    return byteOrderMark && MARKED.contains(charset) ? "\uFEFF".getBytes(charset) : new byte[0];
  }

  private boolean isMarkOf(byte[] bytes) {
    byte[] mark = mark();
    return mark.length > 0
        && bytes.length >= mark.length
        && Arrays.equals(bytes, 0, mark.length, mark, 0, mark.length);
  }

  /**
   * Returns the start of the character that has this byte. The array must begin at an even offset
   * of its file.
   */
  public int boundaryAt(byte[] bytes, int index) {
    if (index >= bytes.length || !MARKED.contains(charset)) {
      return Math.min(index, bytes.length);
    }
    int at = index;
    if (charset.equals(UTF_8)) {
      while (at > 0 && at > index - 3 && (bytes[at] & 0xc0) == 0x80) {
        at--;
      }
      return at;
    }
    at -= at % 2;
    int high = at + (charset.equals(StandardCharsets.UTF_16LE) ? 1 : 0);
    return at >= 2 && high < bytes.length && (bytes[high] & 0xfc) == 0xdc ? at - 2 : at;
  }

  /** Decodes a range. What is not of the encoding becomes U+FFFD. */
  public String decode(byte[] bytes, int start, int end) {
    String text = new String(bytes, start, end - start, charset);
    if (!charset.equals(LEGACY) || text.indexOf('\uFFFD') < 0) {
      return text;
    }
    // As on Windows, the five unassigned bytes are controls, so that any file survives a round
    // trip.
    char[] chars = text.toCharArray();
    for (int i = 0; i < chars.length; i++) {
      chars[i] = chars[i] == '\uFFFD' ? (char) (bytes[start + i] & 0xff) : chars[i];
    }
    return new String(chars);
  }

  /** Says whether {@link #decode} gave all of a range. */
  public boolean isExact(String decoded, byte[] bytes, int start, int end) {
    return decoded.indexOf('\uFFFD') < 0
        || ByteBuffer.wrap(decoded.getBytes(charset))
            .equals(ByteBuffer.wrap(bytes, start, end - start));
  }

  /** Returns a whole file, or refuses a character that the encoding lacks. */
  public byte[] encode(String text) {
    CharsetEncoder encoder = charset.newEncoder();
    CharBuffer in = CharBuffer.wrap(text);
    ByteSink file = new ByteSink(text.length() + 4).add(mark());
    ByteBuffer out = ByteBuffer.allocate(8192);
    while (in.hasRemaining()) {
      boolean stuck = encoder.encode(in, out.clear(), true).isError();
      file.add(out.array(), 0, out.position());
      if (stuck) {
        int at = in.position();
        if (!charset.equals(LEGACY)
            || "\u0081\u008d\u008f\u0090\u009d".indexOf(text.charAt(at)) < 0) {
          throw ErrorCode.INVALID_PARAMS.because(
              "The character U+%04X in line %d cannot be written in %s. Give another 'encoding' to convert the file",
              text.codePointAt(at),
              1 + text.chars().limit(at).filter(c -> c == '\n').count(),
              name());
        }
        file.addByte(in.get());
      }
    }
    return file.toArray();
  }

  /** Returns null for a text with no line end. */
  public static @Nullable LineEnds lineEndsOf(String text) {
    LineEnds found = null;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\n' || c == '\r') {
        LineEnds here =
            c == '\n' ? LineEnds.LF : text.startsWith("\n", i + 1) ? LineEnds.CRLF : LineEnds.CR;
        i += here == LineEnds.CRLF ? 1 : 0;
        if (found != null && found != here) {
          return LineEnds.MIXED;
        }
        found = here;
      }
    }
    return found;
  }

  public static String withLineEnds(String text, LineEnds ends) {
    return switch (ends) {
      case LF -> text.replace("\r\n", "\n");
      case CRLF -> text.replace("\r\n", "\n").replace("\n", "\r\n");
      case CR -> text.replace("\r\n", "\n").replace('\n', '\r');
      case MIXED -> text;
    };
  }
}
