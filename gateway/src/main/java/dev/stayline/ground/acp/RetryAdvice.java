package dev.stayline.ground.acp;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.text.Excerpt;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What an agent's failure says about whether, and when, it is worth going on. */
public sealed interface RetryAdvice {
  /** An allowance is used up until a time, if that is known. */
  record UsageLimit(@Nullable Instant resetsAt) implements RetryAdvice {}

  /** An account has no money left, which no waiting mends. */
  record NoCredit() implements RetryAdvice {}

  /** A provider or the network has failed, and may well work in a moment. */
  record Passing() implements RetryAdvice {}

  Pattern LIMIT =
      Pattern.compile(
          "(?i)usage.?limit|rate.?limit|(hit|reached) your [\\w -]{0,30}limit|(hour|daily|weekly|session) limit|quota"
              + "|exhausted your|resource.exhausted|too many requests|premium request|\\b429\\b");
  Pattern NO_CREDIT =
      Pattern.compile(
          "(?i)insufficient.(quota|balance|credit)|credit balance|out of credits|plan and billing");
  Pattern PASSING =
      Pattern.compile(
          "(?i)\\b(50[0234]|529)\\b(?![,.]?\\d)|overloaded|high demand|at capacity|temporarily unavailable|stream (disconnected|closed)"
              + "|connection (error|reset|closed)|ECONNRESET|ETIMEDOUT|EAI_AGAIN|request timed out|network error|fetch failed");

  /** {@code now} is in the zone in which the agent writes times. */
  static Optional<RetryAdvice> of(Failure failure, ZonedDateTime now) {
    if (failure.is(ErrorCode.PROVIDER_FAILED)) {
      return Optional.of(new Passing());
    }
    JsonNode error = failure.agentError();
    if (!failure.is(ErrorCode.AGENT_ERROR) || error == null) {
      return Optional.empty();
    }
    String said = Excerpt.of(failure.message(), 4000);
    String all =
        "%s %s %s"
            .formatted(said, error.path("code"), Excerpt.of(error.path("data").toString(), 1000));
    Optional<Instant> reset = ResetTimes.in(said, now);
    if (reset.isEmpty() && NO_CREDIT.matcher(all).find()) {
      return Optional.of(new NoCredit());
    }
    if (LIMIT.matcher(all).find() && !all.matches("(?is).*(disk quota|request too large).*")) {
      return Optional.of(new UsageLimit(reset.orElse(null)));
    }
    return PASSING.matcher(said + " " + error.path("code")).find()
        ? Optional.of(new Passing())
        : Optional.empty();
  }
}
