package dev.stayline.feature.device;

import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import java.util.Locale;
import java.util.function.Function;

/** Makes links to this gateway. */
public interface Links {
  /** For a private gateway. */
  Links NONE =
      (purpose, _) -> {
        throw ErrorCode.NOT_AVAILABLE.because(
            "A private gateway has no address for a %s link to lead to",
            purpose.name().toLowerCase(Locale.ROOT));
      };

  /** Returns how to put a secret in a link, or refuses if no link could reach the gateway. */
  Function<String, AccessLink> to(AccessLink.Purpose purpose, boolean sameMachine);
}
