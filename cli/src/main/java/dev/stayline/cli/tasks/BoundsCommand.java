package dev.stayline.cli.tasks;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.common.TermsOptions;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionDetail.Terms;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SetTerms;
import dev.stayline.protocol.text.Durations;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "bounds",
    description =
        "Show or change the check and the bounds of all of a session's turns. They count from the last change.")
public final class BoundsCommand extends SessionCommand {
  @Mixin TermsOptions given = new TermsOptions();

  @Option(names = "--clear", description = "Drop those that it has first.")
  boolean clear;

  @Override
  public Integer call() {
    boolean changes = clear || given.check != null || given.bounds() != null;
    SessionDetail before = session(session);
    Terms none = new Terms(null, Bounds.NONE);
    Terms old = clear ? none : requireNonNullElse(before.terms(), none);
    if (changes) {
      ask(
          SessionOperations.SET_TERMS,
          new SetTerms(
              before.sessionId(),
              given.check != null ? given.check : old.check(),
              given.over(old.bounds())));
    }
    Terms now = requireNonNullElse(session(before.sessionId()).terms(), none);
    return report(
        now,
        now.equals(none) ? "It has no check and no bounds." : describe(now.check(), now.bounds()));
  }

  static String describe(@Nullable String check, Bounds bounds) {
    Function<Long, String> span = seconds -> Durations.inWords(Duration.ofSeconds(seconds));
    return Stream.of(
            Optional.ofNullable(check).map(command -> "Check: " + command),
            Optional.ofNullable(bounds.fixes()).map(count -> "Fixes: " + count),
            Optional.ofNullable(bounds.seconds()).map(seconds -> "Time: " + span.apply(seconds)),
            Optional.ofNullable(bounds.cost()).map(cost -> "Cost: " + cost),
            Optional.ofNullable(bounds.turns()).map(count -> "Turns: " + count),
            Optional.ofNullable(bounds.requestSeconds())
                .map(seconds -> "A request is denied after: " + span.apply(seconds)))
        .flatMap(Optional::stream)
        .collect(joining("\n"));
  }
}
