package dev.stayline.protocol;

import java.security.SecureRandom;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Random identifiers that are safe in a path, a URL and a shell. */
public final class Ids {
  private static final String ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz";
  private static final Pattern CHOSEN = Pattern.compile("[A-Za-z0-9][A-Za-z0-9._:-]{0,127}");
  private static final SecureRandom RANDOM = new SecureRandom();

  private Ids() {}

  /** Returns a new id of 60 random bits. */
  public static String next() {
    char[] id = new char[12];
    long bits = RANDOM.nextLong();
    for (int i = 0; i < id.length; i++, bits >>>= 5) {
      id[i] = ALPHABET.charAt((int) (bits & 31));
    }
    return new String(id);
  }

  /** Refuses an id that a client chose unless it is as safe as our own. */
  public static void check(String parameter, @Nullable String id) {
    if (id != null && !CHOSEN.matcher(id).matches()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' must be 1 to 128 letters, digits or . _ : - and start with a letter or digit",
          parameter);
    }
  }
}
