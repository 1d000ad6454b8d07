package dev.stayline.protocol.operation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on voice calls, and the notifications that a call brings. */
@OperationGroup.Listed(as = "voice")
public final class VoiceOperations implements OperationGroup {
  public static final Operation<StartVoice, VoiceAnswer> START =
      new Operation<>(
              "voice.start",
              Role.DRIVER,
              StartVoice.class,
              VoiceAnswer.class,
              "Starts a call about the session that this connection drives, in place of any other of its calls. `voiceId` is a UUID of your choosing. The `provider` is by default the session's own if that has voice, and otherwise the first that has. Needs a connection.")
          .holding(StartVoice::sessionId);

  public static final Operation<EndVoice, None> END =
      new Operation<>(
              "voice.end",
              Role.DRIVER,
              EndVoice.class,
              None.class,
              "Ends this connection's call, or gives up its start. Any other `voiceId` does nothing. Needs a connection.")
          .openTo(Guests.SHARE_LINKS);

  /** Carries a {@link Caption} to the caller. */
  public static final String CAPTION = "voice.caption";

  /** Carries {@link VoiceEnded} to the caller. */
  public static final String ENDED = "voice.ended";

  private static final Pattern UUID_FORM =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
  private static final int MAX_OFFER_BYTES = 64 * 1024;

  private VoiceOperations() {}

  public record StartVoice(
      String sessionId, String voiceId, String offerSdp, @Nullable String provider)
      implements AboutSession {
    public StartVoice {
      checkId(voiceId);
      if (offerSdp.isBlank() || offerSdp.getBytes(UTF_8).length > MAX_OFFER_BYTES) {
        throw ErrorCode.INVALID_PARAMS.because(
            "This is an invalid voice request: 'offerSdp' must be an SDP offer of at most 64 KiB");
      }
    }

    @Override
    public String toString() {
      return voiceId;
    }
  }

  public record VoiceAnswer(String answerSdp) {}

  /** The session's id is allowed, and not needed. */
  public record EndVoice(String voiceId, @Nullable String sessionId) {
    public EndVoice {
      checkId(voiceId);
    }
  }

  /** Who is talking in a call. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum Speaker {
    USER,
    ASSISTANT
  }

  /**
   * The end of what one speaker has said since the other last spoke. It takes the place of that
   * speaker's last caption.
   */
  public record Caption(String voiceId, Speaker speaker, String text) {}

  /**
   * The {@code reason} is {@code ended}, {@code replaced}, {@code left}, {@code time-limit}, {@code
   * provider} or {@code stopping}.
   */
  public record VoiceEnded(String voiceId, String reason, String message) {}

  private static void checkId(String voiceId) {
    if (!UUID_FORM.matcher(voiceId).matches()) {
      throw ErrorCode.INVALID_PARAMS.because(
          "This is an invalid voice request: 'voiceId' must be a UUID");
    }
  }
}
