package dev.stayline.feature.race;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.DeviceCaller;
import dev.stayline.feature.race.RaceOperations.FinishRace;
import dev.stayline.feature.race.RaceTable.Claim;
import dev.stayline.feature.race.RaceTable.Race;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.text.Excerpt;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Merges a race's winner and clears its entrants away, under a stored claim, so that two picks
 * never both merge and a kill only delays it. Blocks.
 */
final class RaceFinisher {
  private static final Logger LOG = System.getLogger(RaceFinisher.class.getName());

  /** After this long, another host's claim is taken to have died with it. */
  private static final long CLAIM_MILLIS = 10 * 60_000;

  private final Core core;
  private final RaceTable table;

  RaceFinisher(Core core, RaceTable table) {
    this.core = core;
    this.table = table;
  }

  /** Goes on with what this host was doing when it stopped. */
  synchronized void resume() {
    for (Race race : table.beingFinished()) {
      Claim claim = requireNonNull(race.claim());
      try {
        if (claim.host().equals(host())) {
          carryOut(race, claim.request(), DeviceCaller.of(core, claim.by()));
        }
      } catch (StaylineException e) {
        LOG.log(
            Level.WARNING, "The race {0} could not be finished: {1}", race.id(), e.getMessage());
      }
    }
  }

  synchronized Race finish(FinishRace request, DeviceCaller caller) {
    resume();
    Race race = table.get(request.raceId());
    String winner = request.winner();
    if (race.finished() && winner != null && !winner.equals(race.winner())) {
      throw ErrorCode.ALREADY_EXISTS.because(
          "This race is over. `stayline unarchive` brings an entrant back");
    }
    if (winner != null && !race.sessionIds().contains(winner)) {
      throw ErrorCode.NOT_FOUND.because(
          "The session '%s' is not in this race", Excerpt.of(winner, 128));
    }
    long now = core.time().wallMillis();
    Claim held = race.claim();
    Race claimed = race.under(new Claim(request, caller.device().id(), host(), now));
    if ((held != null && !held.host().equals(host()) && now - held.millis() < CLAIM_MILLIS)
        || !table.claim(race, claimed)) {
      throw ErrorCode.SESSION_BUSY.because(
          "This race is being started or finished. Try again in a moment");
    }
    return carryOut(claimed, request, caller);
  }

  private Race carryOut(Race claimed, FinishRace request, DeviceCaller caller) {
    Race race = claimed;
    if (!race.finished()) {
      merge(race, request, caller);
      race = race.wonBy(request.winner());
      table.save(race);
    }
    Map<String, String> problems = new LinkedHashMap<>(race.problems());
    for (String id : claimed.sessionIds()) {
      try {
        if (!race.cleared().contains(id) && core.store().session(id).isPresent()) {
          problems.remove(id);
          new EntrantWork(caller, id).clearAway();
          race = race.withCleared(id);
          table.save(race);
        }
      } catch (StaylineException e) {
        if (core.lifetime().isStopping()) {
          throw e;
        }
        problems.put(id, "It was not cleared away. " + e.getMessage());
      }
    }
    Race over = race.withProblems(problems).under(null);
    table.save(over);
    return over;
  }

  private void merge(Race race, FinishRace request, DeviceCaller caller) {
    try {
      if (request.winner() != null) {
        new EntrantWork(caller, request.winner())
            .merge(requireNonNullElse(request.message(), race.title()), request.squash());
      }
    } catch (StaylineException e) {
      if (!core.lifetime().isStopping()) {
        table.save(race.under(null));
      }
      throw e;
    }
  }

  private String host() {
    return core.hosts().ownName().orElse("");
  }
}
