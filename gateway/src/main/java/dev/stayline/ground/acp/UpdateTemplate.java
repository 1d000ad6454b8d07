package dev.stayline.ground.acp;

import dev.stayline.protocol.json.RawJson;
import dev.stayline.protocol.json.Utf8;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * An update's line with its text cut out. A stream of chunks fits one template, and a line that
 * fits is known to be the same update with another text, with no need of a parser.
 */
final class UpdateTemplate {
  private static final int MAX_BYTES = 2048;

  private final AgentLine.SessionUpdate model;
  private final byte[] beforeText;
  private final byte[] afterText;
  private final int bytesBeforeUpdate;
  private final int bytesAfterUpdate;

  /** Places in a buffer. The text starts after its opening quote. */
  record Layout(int start, int updateStart, int textStart, int end) {}

  private UpdateTemplate(AgentLine.SessionUpdate model, byte[] bytes, Layout at, int textEnd) {
    // The model's own bytes are not kept, since they are a view of a large buffer.
    this.model = model.with(new RawJson(new byte[0], 0, 0));
    beforeText = Arrays.copyOfRange(bytes, at.start(), at.textStart());
    afterText = Arrays.copyOfRange(bytes, textEnd, at.end());
    bytesBeforeUpdate = at.updateStart() - at.start();
    bytesAfterUpdate = at.end() - at.updateStart() - model.update().length();
  }

  /**
   * Takes a line that has been parsed. Returns null if there is much besides its text, or that is
   * unsound.
   */
  static @Nullable UpdateTemplate of(AgentLine.SessionUpdate model, byte[] bytes, Layout at) {
    int textEnd = endOfText(bytes, at.textStart(), at.end());
    return textEnd < 0 || (at.textStart() - at.start()) + (at.end() - textEnd) > MAX_BYTES
        ? null
        : new UpdateTemplate(model, bytes, at, textEnd);
  }

  /** Returns the update in a line that fits, and otherwise null. */
  AgentLine.@Nullable SessionUpdate read(byte[] bytes, int start, int end) {
    int textStart = start + beforeText.length;
    int textEnd = end - afterText.length;
    boolean fits =
        textStart <= textEnd
            && Arrays.equals(bytes, start, textStart, beforeText, 0, beforeText.length)
            && Arrays.equals(bytes, textEnd, end, afterText, 0, afterText.length)
            && endOfText(bytes, textStart, end) == textEnd;
    return fits
        ? model.with(new RawJson(bytes, start + bytesBeforeUpdate, end - bytesAfterUpdate))
        : null;
  }

  /** Returns where a JSON string's closing quote is, or -1 if it is not sound JSON and UTF-8. */
  private static int endOfText(byte[] bytes, int start, int end) {
    boolean ascii = true;
    for (int i = start; i < end; i++) {
      byte next = bytes[i];
      if (next == '"') {
        return ascii || Utf8.isValid(bytes, start, i) ? i : -1;
      } else if (next == '\\') {
        int length = escapeLength(bytes, i + 1, end);
        if (length == 0) {
          return -1;
        }
        i += length;
      } else if (next < 0) {
        ascii = false;
      } else if (next < ' ') {
        return -1;
      }
    }
    return -1;
  }

  /** Returns how many bytes after a backslash belong to it, or 0 if they are no escape. */
  private static int escapeLength(byte[] bytes, int start, int end) {
    if (start < end && "\"\\/bfnrt".indexOf(bytes[start]) >= 0) {
      return 1;
    }
    boolean unicode = start + 5 <= end && bytes[start] == 'u';
    for (int i = 1; unicode && i < 5; i++) {
      unicode = HexFormat.isHexDigit(bytes[start + i]);
    }
    return unicode ? 5 : 0;
  }
}
