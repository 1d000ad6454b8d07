package dev.stayline.ground.tmux;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CodingErrorAction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps of a program's output what draws. Tmux has answered its questions already, and each
 * viewer's answer would be typed in as well. The rest that goes could reach a viewer's clipboard,
 * title or files. One thread uses it.
 */
public final class OutputFilter {
  private static final int LONGEST_SEQUENCE = 256;
  private static final Pattern CONTROL =
      Pattern.compile(
          "\\e(?:\\[[0-?]*+[ -/]*+[@-~]|(?<string>[\\]PX^_k])[^\\a\\e\\x18\\x1a]*+\\a?|[ -/]*+[0-Z\\\\-~])?|[\\x05\\x80-\\x9f]");
  private static final Pattern DRAWS =
      Pattern.compile(
          "\\e(?:\\[(?:[0-9:;]*+[@A-MPSTXZ`abdefghlmrsu]|\\?[0-9;]++[hlJK]|\\d?+ q|!p)|[()*+][0-9A-Za-z]|#8|[78=>DEHMc])");

  /** The modes in which a terminal would report its size or its colours unasked. */
  private static final Pattern REPORTS = Pattern.compile("\\e\\[\\?(?:.*;)?0*(?:2031|2048)[;h].*");

  private final CharsetDecoder decoder =
      UTF_8.newDecoder().onMalformedInput(CodingErrorAction.REPLACE);
  private ByteBuffer undecoded = ByteBuffer.allocate(0);
  private String unfinished = "";

  /** Returns only whole characters and whole sequences, and keeps a started one for next time. */
  @SuppressWarnings("JdkObsolete") // It reads a stream, which is what hitEnd is for.
  public String pass(byte[] bytes) {
    undecoded =
        ByteBuffer.allocate(undecoded.remaining() + bytes.length).put(undecoded).put(bytes).flip();
    CharBuffer decoded = CharBuffer.allocate(undecoded.remaining());
    decoder.decode(undecoded, decoded, false);
    String text = unfinished + decoded.flip();
    unfinished = "";
    StringBuilder kept = new StringBuilder(text.length());
    int from = 0;
    for (Matcher control = CONTROL.matcher(text); control.find(); from = control.end()) {
      kept.append(text, from, control.start());
      boolean isString = control.group("string") != null;
      if (isString && control.end() == text.length() && !text.endsWith("\007")) {
        unfinished = "\033]";
      } else if (control.group().equals("\033")
          && control.hitEnd()
          && text.length() - control.start() < LONGEST_SEQUENCE) {
        unfinished = text.substring(control.start());
        return kept.toString();
      } else if (DRAWS.matcher(control.group()).matches()
          && !REPORTS.matcher(control.group()).matches()) {
        kept.append(control.group());
      }
    }
    return kept.append(text, from, text.length()).toString();
  }
}
