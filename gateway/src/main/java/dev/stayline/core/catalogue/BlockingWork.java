package dev.stayline.core.catalogue;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.ground.capacity.Jobs;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs a call's slow work off the event loop, in its device's lane. */
public record BlockingWork(Jobs jobs, Limits limits) {
  /** Long enough for a commit's hooks, or a large checkout. */
  private static final Duration CHANGE_WITHIN = Duration.ofMinutes(10);

  public Duration patience() {
    return Duration.ofMillis(limits.millis(Limit.FILES_WITHIN));
  }

  /** For work that changes nothing, and so stops when its caller withdraws it or goes. */
  public <T> CompletableFuture<T> read(Call call, @Nullable String subject, Jobs.Work<T> work) {
    return call.whileWanted(
        jobs.run(call.by(), requireNonNullElse(subject, "."), patience(), work));
  }

  /** For work that is finished whatever becomes of its caller. */
  public <T> CompletableFuture<T> change(Call call, String subject, Jobs.Work<T> work) {
    return jobs.run(call.by(), subject, CHANGE_WITHIN, work);
  }
}
