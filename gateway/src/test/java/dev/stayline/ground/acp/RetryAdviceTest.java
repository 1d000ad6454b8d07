package dev.stayline.ground.acp;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.Failure;
import dev.stayline.protocol.json.Json;
import java.time.ZonedDateTime;
import java.util.Objects;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryAdviceTest {
  private static final ZonedDateTime NOW = ZonedDateTime.parse("2026-12-31T02:00:30Z");

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '`',
      textBlock =
          """
          You’ve hit your usage limit. Upgrade to Pro, or try again at 4:39 AM.     => 2026-12-31T04:40:00Z
          You've hit your usage limit. Try again at 1:15 AM.                        => 2027-01-01T01:16:00Z
          You've hit your usage limit. Try again at 2:00 AM.                        => 2026-12-31T02:01:00Z
          You've hit your usage limit. Try again at Jan 2nd, 2027 12:05 PM.         => 2027-01-02T12:06:00Z
          You've hit your usage limit. Try again in 1 day 2 hours 5 minutes.        => 2027-01-01T04:05:30Z
          You've hit your limit · resets 5am (Europe/Paris)                         => 2026-12-31T04:01:00Z
          You've hit your weekly limit · resets Jan 4, 9pm (Asia/Tokyo)             => 2027-01-04T12:01:00Z
          Claude AI usage limit reached|1798700400                                  => 2026-12-31T07:00:00Z
          You have exhausted your capacity. Your quota will reset after 2h54m12s.   => 2026-12-31T04:54:42Z
          Rate limit reached. Please try again in 1.5s.                             => 2026-12-31T02:00:31.500Z
          You have exhausted your daily quota on this model.                        => limit
          API Error: Request rejected (429) · This would exceed your rate limit     => limit
          You've hit your limit · resets 5am (Nowhere/Land)                         => limit
          Credit balance is too low                                                 => no credit
          You exceeded your current quota, check your plan and billing details.     => no credit
          API Error: 529 Overloaded                                                 => passing
          stream disconnected before completion                                     => passing
          unexpected status 503 Service Unavailable                                 => passing
          Prompt is too long: 500,123 tokens                                        => lasting
          write failed: Disk quota exceeded                                         => lasting
          400 The model does not exist                                              => lasting
          """)
  void anAgentsWordsSayWhetherAndWhenToGoOn(String message, String expected) {
    var failure =
        new Failure(
            "agent-error", message, Json.object().put("code", -32603).put("message", message));
    String read =
        switch (RetryAdvice.of(failure, NOW).orElse(null)) {
          case null -> "lasting";
          case RetryAdvice.Passing _ -> "passing";
          case RetryAdvice.NoCredit _ -> "no credit";
          case RetryAdvice.UsageLimit limit -> Objects.toString(limit.resetsAt(), "limit");
        };
    assertThat(read).isEqualTo(expected);
  }
}
