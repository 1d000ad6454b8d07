package dev.stayline.core.session.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.known.KnownAgent;
import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.state.Task;
import dev.stayline.ground.acp.RetryAdvice;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.conversation.Output;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.Pause;
import dev.stayline.protocol.operation.Pause.PauseReason;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.Quota;
import dev.stayline.protocol.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Sees a task through usage limits and passing errors. The failed turn stays ended. A later one, by
 * the gateway, tells the agent to go on, since the prompt itself may have been acted on.
 */
public record Pauses(SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
  /** A wall clock may jump, and a laptop sleep, so it is looked at often. */
  private static final long LOOK_EVERY_MILLIS = 1000;

  /** For a limit whose end is not known, the waits double from the first up to the longest. */
  private static final long FIRST_WAIT_MILLIS = 60_000;

  private static final long LONGEST_WAIT_MILLIS = 3_600_000;
  private static final int MAX_WAITS = 30;
  private static final int MAX_REMINDER_CHARS = 20_000;
  private static final long NEVER = Long.MAX_VALUE;

  String goOnAfter(String what) {
    return "Your work was cut short by %s. %s\n\nContinue the task from where it stopped. Some of it may be done already, so look before you repeat a step. If all is done, say so."
        .formatted(what, reminder());
  }

  private String reminder() {
    boolean forgets =
        environment
            .agents()
            .recognise(checkpoint.agent())
            .filter(KnownAgent::forgetsFailedPrompts)
            .isPresent();
    if ((forgets || !checkpoint.task.delivered)
        && ledger.recall(checkpoint.task.promptSeq)
            instanceof EventData.TurnStarted(List<JsonNode> content)) {
      return "The user had asked:\n"
          + Output.abridged(Content.plainText(content), MAX_REMINDER_CHARS)
              .replaceAll("(?m)^", "> ");
    }
    return "If you have no record of the task, `stayline log %s` shows it."
        .formatted(ledger.summary().sessionId());
  }

  /** Call it as a turn fails, before {@link Metering} takes the agent's quota away. */
  Optional<RetryAdvice> setbackOf(Failure error) {
    Quota quota = checkpoint.meter.quota;
    boolean usedUp =
        quota != null && quota.resetsAt() != null && requireNonNullElse(quota.used(), 0.0) >= 1;
    return RetryAdvice.of(error, Instant.ofEpochMilli(now()).atZone(ZoneId.systemDefault()))
        .map(setback -> {
          if (!(setback instanceof RetryAdvice.UsageLimit(Instant said))) {
            return setback;
          }
          if (!usedUp) {
            checkpoint.meter.quota =
                new Quota(
                    checkpoint.origin.agent(), null, 1.0, said == null ? null : said.toString());
            return setback;
          }
          return new RetryAdvice.UsageLimit(Instant.parse(requireNonNull(quota).resetsAt()));
        });
  }

  void turnFailed(RetryAdvice setback) {
    switch (setback) {
      case RetryAdvice.Passing _ -> retry();
      case RetryAdvice.NoCredit _ -> limited(NEVER, true);
      case RetryAdvice.UsageLimit(Instant resetsAt) -> {
        long guess = Math.min(FIRST_WAIT_MILLIS << checkpoint.task.limitWaits, LONGEST_WAIT_MILLIS);
        boolean known = resetsAt != null && resetsAt.toEpochMilli() > now();
        limited(known ? requireNonNull(resetsAt).toEpochMilli() : now() + guess, known);
      }
    }
  }

  private void retry() {
    Task task = checkpoint.task;
    int most = environment.limits().amount(Limit.RETRIES);
    if (task.retries < most) {
      long wait =
          Math.min(
              environment.limits().millis(Limit.RETRY_AFTER) << Math.min(2 * task.retries, 20),
              LONGEST_WAIT_MILLIS);
      begin(
          PauseReason.RETRY,
          now() + wait,
          task.retries++ > 0,
          "That error may pass. The agent goes on in %s (try %d of %d)."
              .formatted(Durations.inWords(Duration.ofMillis(wait)), task.retries, most),
          goOnAfter("an error of the model's provider"));
    }
  }

  /** Goes on with whichever of the task's agents can work soonest. */
  private void limited(long untilMillis, boolean known) {
    Task task = checkpoint.task;
    String agent = checkpoint.origin.agent();
    task.agents.put(agent, untilMillis);
    environment
        .agents()
        .profile(checkpoint.agent())
        .map(Profile::fallback)
        .ifPresent(others -> others.forEach(other -> task.agents.putIfAbsent(other, 0L)));
    task.agents.keySet().removeIf(other -> !other.equals(agent) && !canStart(other));
    Map.Entry<String, Long> next =
        Collections.min(task.agents.entrySet(), Map.Entry.comparingByValue());
    if (next.getValue() == NEVER || task.limitWaits == MAX_WAITS) {
      return;
    }
    boolean same = next.getKey().equals(agent);
    long until = Math.max(now(), next.getValue());
    String when =
        until == now() || next.getValue() < now()
            ? ""
            : " in %s, at %s"
                .formatted(
                    Durations.inWords(Duration.ofSeconds(Math.round((until - now()) / 1000.0))),
                    DateTimeFormatter.ofPattern("HH:mm z", Locale.ENGLISH)
                        .format(Instant.ofEpochMilli(until).atZone(ZoneId.systemDefault())));
    if (!same) {
      checkpoint.successor = new SessionCheckpoint.Successor(next.getKey(), EventData.BY_GATEWAY);
    }
    begin(
        PauseReason.USAGE_LIMIT,
        until,
        task.limitWaits++ > 0,
        "%s has reached its usage limit. %s%s."
            .formatted(
                agent,
                !same
                    ? next.getKey() + " goes on with the task"
                    : known ? "It goes on" : "It has not said until when, and tries again",
                when),
        goOnAfter("a usage limit"));
  }

  private boolean canStart(String agent) {
    try {
      environment.agents().launch(agent, checkpoint.origin.cwd(), ledger.summary().sessionId(), "");
      return true;
    } catch (StaylineException e) {
      ledger.notice("%s cannot take over. %s".formatted(agent, e.getMessage()));
      return false;
    }
  }

  private void begin(
      PauseReason reason,
      @Nullable Long untilMillis,
      boolean again,
      String message,
      @Nullable String followUp) {
    String until = untilMillis == null ? null : Ledger.stamp(untilMillis);
    checkpoint.pause = new Pause(reason, until, message);
    checkpoint.followUp = followUp;
    ledger.add(new EventData.SessionPaused(reason, until, again, message), null, null);
  }

  /** Waits for a person. {@code followUp} is what would have been sent, if anything. */
  void stopAt(String bound, @Nullable String followUp) {
    awaitPerson(Allowance.describeStopAt(bound), followUp);
  }

  void awaitPerson(String why, @Nullable String followUp) {
    begin(PauseReason.BOUND, null, false, why, followUp);
    checkpoint.unread = true;
  }

  /** Has the agent told something as soon as it is free. */
  public void sendNext(String followUp) {
    checkpoint.pause =
        new Pause(PauseReason.RETRY, Ledger.stamp(now()), "The agent is about to go on.");
    checkpoint.followUp = followUp;
  }

  /** Returns what to tell the agent, if the time for that has come. */
  Optional<String> due() {
    return Optional.ofNullable(checkpoint.followUp).filter(_ -> millisLeft() <= 0);
  }

  private long millisLeft() {
    Pause pause = checkpoint.pause;
    return pause == null || pause.until() == null
        ? NEVER
        : Instant.parse(pause.until()).toEpochMilli() - now();
  }

  /** Says whether there was a pause. */
  boolean giveUp(@Nullable String by) {
    boolean was = checkpoint.pause != null;
    if (was) {
      drop();
      ledger.add(new EventData.SessionNotice("The paused task is given up."), by, null);
    }
    return was;
  }

  void drop() {
    checkpoint.pause = null;
    checkpoint.followUp = null;
  }

  long deadline() {
    long left = millisLeft();
    return left == NEVER
        ? Deadlines.NEVER
        : environment.time().steadyMillis() + Math.clamp(left, 100, LOOK_EVERY_MILLIS);
  }

  private long now() {
    return environment.time().wallMillis();
  }
}
