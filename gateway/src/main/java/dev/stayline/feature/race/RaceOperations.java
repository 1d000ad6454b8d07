package dev.stayline.feature.race;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.Bounds;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.Spent;
import dev.stayline.protocol.operation.TurnOperations;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations that give one prompt to several agents, and keep the best result. */
@OperationGroup.Listed(as = "races")
public final class RaceOperations implements OperationGroup {
  public static final Operation<StartRace, RaceInfo> START =
      new Operation<>(
              "race.start",
              Role.DRIVER,
              StartRace.class,
              RaceInfo.class,
              "Sends `text` to 2 to 8 `entrants`, each in a worktree of `cwd` of its own, with the same `check` and `bounds`. With a `raceId` of your choosing it is safe to repeat.")
          .waitingForEver();

  public static final Operation<None, RaceList> LIST =
      new Operation<>(
          "race.list",
          Role.OBSERVER,
          None.class,
          RaceList.class,
          "Lists the latest 50 races, newest first.");

  public static final Operation<RaceRef, RaceInfo> GET =
      new Operation<>(
          "race.get",
          Role.OBSERVER,
          RaceRef.class,
          RaceInfo.class,
          "Gives each entrant's state, check, time and cost, and the size of what merging it would bring.");

  public static final Operation<FinishRace, RaceInfo> FINISH =
      new Operation<>(
              "race.finish",
              Role.DRIVER,
              FinishRace.class,
              RaceInfo.class,
              "Commits and merges the work of the session `winner`, if one is named. Then it stops and archives every entrant, and removes their worktrees with what is uncommitted there. Their conversations and diffs stay readable. It is safe to repeat.")
          .waitingForEver();

  private static final int MAX_ENTRANTS = 8;

  private RaceOperations() {}

  @Binder.Checked
  public record Entrant(String agent, @Nullable String model) {
    public String label() {
      return model == null ? agent : agent + ":" + model;
    }
  }

  /** A stored format. */
  public record StartRace(
      String text,
      String cwd,
      List<Entrant> entrants,
      @Nullable String base,
      @Nullable String check,
      @Nullable Bounds bounds,
      @Nullable String raceId) {
    public StartRace {
      Ids.check("raceId", raceId);
      check = Bounds.checkedCommand(check);
      var _ = TurnOperations.blocksOf(text, null);
      if (entrants.size() < 2 || entrants.size() > MAX_ENTRANTS) {
        throw ErrorCode.INVALID_PARAMS.because("A race has 2 to %d 'entrants'", MAX_ENTRANTS);
      }
    }
  }

  public record RaceRef(String raceId) {}

  public record FinishRace(
      String raceId, @Nullable String winner, @Nullable Boolean squash, @Nullable String message) {}

  /**
   * One entrant.
   *
   * @param problem why it did not start, or was not cleared away
   */
  public record Lane(
      String label,
      String sessionId,
      @Nullable SessionSummary session,
      @Nullable Spent spent,
      InboxItem.@Nullable ChangeCounts changes,
      @Nullable String problem) {}

  public record RaceInfo(
      String raceId,
      String title,
      String cwd,
      String createdAt,
      boolean finished,
      @Nullable String winner,
      List<Lane> lanes) {}

  /** Their lanes have only labels and ids. */
  public record RaceList(List<RaceInfo> races) {}
}
