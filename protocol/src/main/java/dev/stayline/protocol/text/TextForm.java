package dev.stayline.protocol.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.operation.WorkspaceOperations.LineEnds;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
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
   * The one place where an encoding is chosen. It is no statistical detector's choice, since those
   * take short UTF-8 with an accent or a section sign for Thai or Cyrillic.
   */
  private static TextForm ofBytes(byte[] bytes, int end) {
    try (BOMInputStream marked =
        BOMInputStream.builder()
            .setByteArray(bytes)
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get()) {
      return marked.hasBOM()
          ? new TextForm(Charset.forName(marked.getBOMCharsetName()), true)
          : new TextForm(Utf8.isValid(bytes, 0, end) ? UTF_8 : LEGACY, false);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Decodes any bytes, without a byte-order mark. */
  public static String textOf(byte[] bytes) {
    TextForm form = ofBytes(bytes, bytes.length);
    return form.decode(bytes, form.markLength(), bytes.length);
  }

  /** As {@link #textOf}, for settings and keys, in which a wrong guess would go unnoticed. */
  public static String unicodeOf(byte[] bytes) throws NotUnicodeException {
    TextForm found = ofBytes(bytes, bytes.length);
    TextForm form = found.charset.equals(LEGACY) ? PLAIN : found;
    String text = form.decode(bytes, form.markLength(), bytes.length);
    if (!form.isExact(text, bytes, form.markLength(), bytes.length)) {
      throw new NotUnicodeException(lineAt(text, text.indexOf('\uFFFD')));
    }
    return text;
  }

  private static long lineAt(String text, int index) {
    return 1 + text.chars().limit(index).filter(c -> c == '\n').count();
  }

  /**
   * Judges a file by its start, or returns nothing if it is binary.
   *
   * @param whole whether the file ends there; if not, its last character may be cut
   * @param named the encoding, if somebody knows it
   */
  public static Optional<TextForm> of(byte[] start, boolean whole, @Nullable String named) {
    TextForm found =
        ofBytes(start, whole ? start.length : PLAIN.boundaryAt(start, start.length - 1));
    if (named == null) {
      return Optional.of(found).filter(form -> !form.isBinary(start));
    }
    Charset charset = charsetNamed(named);
    return Optional.of(found.charset.equals(charset) ? found : new TextForm(charset, false));
  }

  private boolean isBinary(byte[] start) {
    if (byteOrderMark) {
      return decode(start, markLength(), Math.min(start.length, 8192)).indexOf(0) >= 0;
    }
    if (ByteScan.indexOf('\0', start, 0, start.length) >= 0) {
      return true;
    }
    // Random bytes are one in ten such controls, and text has next to none.
    return charset.equals(LEGACY)
        && IntStream.range(0, start.length).filter(i -> isOddControl(start[i])).count() * 50
            > start.length;
  }

  private static boolean isOddControl(byte b) {
    return b > 0 && b < ' ' && "\t\n\f\r\u001b\u001a".indexOf(b) < 0;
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
          "There is no encoding named '%s'", Excerpt.of(name, 40));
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
              text.codePointAt(at), lineAt(text, at), name());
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
