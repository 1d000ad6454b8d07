package dev.stayline.feature.race;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.DeviceCaller;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.race.RaceOperations.Entrant;
import dev.stayline.feature.race.RaceOperations.Lane;
import dev.stayline.feature.race.RaceOperations.RaceInfo;
import dev.stayline.feature.race.RaceOperations.RaceList;
import dev.stayline.feature.race.RaceOperations.StartRace;
import dev.stayline.feature.race.RaceTable.Race;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionSummary;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.text.Excerpt;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A race is ordinary sessions, driven by ordinary operations. These handlers block, each on a
 * thread of its own.
 */
public record Races(Core core, RaceTable table, Executor threads) {
  public static final Declarations DECLARATIONS = Declarations.of(RaceOperations.class);

  private static final Logger LOG = System.getLogger(Races.class.getName());

  public static void install(Core core) {
    Races races =
        new Races(
            core, new RaceTable(core.store(), core.journal()), core.lifetime().threads("race"));
    races.handle(RaceOperations.START, races::start);
    races.handle(
        RaceOperations.LIST,
        (_, _) ->
            new RaceList(
                races.table.latest().stream().map(race -> races.describe(race, null)).toList()));
    races.handle(
        RaceOperations.GET, (in, caller) -> races.describe(races.table.get(in.raceId()), caller));
    RaceFinisher finisher = new RaceFinisher(core, races.table);
    races.handle(
        RaceOperations.FINISH, (in, caller) -> races.describe(finisher.finish(in, caller), caller));
    var _ = core.lifetime().url().thenRunAsync(finisher::resume, races.threads);
    var _ = core.lifetime().url().thenRunAsync(races::startUnstarted, races.threads);
    core.feeds().onDeletion(id -> races.threads.execute(() -> races.forgetIfEmpty(id)));
  }

  private <I extends Record, O extends Record> void handle(
      Operation<I, O> operation, BiFunction<I, DeviceCaller, O> handler) {
    core.catalogue()
        .add(
            operation,
            (in, call) ->
                CompletableFuture.supplyAsync(
                    () -> handler.apply(in, new DeviceCaller(core.catalogue(), call.device())),
                    threads));
  }

  private RaceInfo start(StartRace request, DeviceCaller caller) {
    String id = requireNonNullElseGet(request.raceId(), Ids::next);
    table.add(
        new Race(
            id,
            request,
            caller.device().id(),
            host(),
            Instant.ofEpochMilli(core.time().wallMillis()).toString(),
            request.entrants().stream().map(_ -> Ids.next()).toList(),
            Map.of(),
            false,
            null,
            List.of(),
            null));
    Race race = table.get(id);
    if (!race.request().equals(request) || !race.by().equals(caller.device().id())) {
      throw ErrorCode.ALREADY_EXISTS.because("The id '%s' is that of another race", id);
    }
    return describe(table.unstarted().contains(race) ? startLanes(race, caller) : race, caller);
  }

  private String host() {
    return core.hosts().ownName().orElse("");
  }

  private void startUnstarted() {
    for (Race race : table.unstarted()) {
      try {
        if (race.host().equals(host())) {
          startLanes(race, DeviceCaller.of(core, race.by()));
        }
      } catch (StaylineException e) {
        LOG.log(Level.WARNING, "The race {0} could not be started: {1}", race.id(), e.getMessage());
      }
    }
  }

  /**
   * If the first entrant cannot start there is no race, since the folder or the request is likely
   * at fault.
   */
  private Race startLanes(Race race, DeviceCaller author) {
    StartRace request = race.request();
    Map<String, String> problems = new LinkedHashMap<>();
    String host = null;
    for (int i = 0; i < race.sessionIds().size(); i++) {
      String id = race.sessionIds().get(i);
      Entrant entrant = request.entrants().get(i);
      try {
        if (core.store().session(id).isEmpty()) {
          author.call(
              SessionOperations.CREATE,
              new CreateSession(
                  entrant.agent(),
                  request.cwd(),
                  "%s (%s)".formatted(race.title(), Excerpt.of(entrant.label(), 100)),
                  null,
                  id,
                  true,
                  true,
                  null,
                  null,
                  host,
                  request.base(),
                  null,
                  entrant.model(),
                  null,
                  null));
        }
        // All work on one checkout of the repository.
        host = author.call(SessionOperations.GET, new SessionRef(id)).host();
        author.call(
            TurnOperations.PROMPT,
            new SendPrompt(
                id, request.text(), null, "race", null, request.check(), request.bounds()));
      } catch (StaylineException e) {
        if (DeviceCaller.mayPass(e)) {
          throw e;
        }
        if (i == 0) {
          table.delete(race.id());
          throw e;
        }
        problems.put(id, e.getMessage());
      }
    }
    Race started = race.withProblems(problems);
    table.save(started);
    return started;
  }

  /** A race holds its prompt, which must not outlast the sessions that a user has erased. */
  private void forgetIfEmpty(String deletedSessionId) {
    for (Race race : table.withSession(deletedSessionId)) {
      if (race.sessionIds().stream().allMatch(id -> core.store().session(id).isEmpty())) {
        table.delete(race.id());
      }
    }
  }

  /** With no {@code caller}, its lanes are bare. */
  private RaceInfo describe(Race race, @Nullable DeviceCaller caller) {
    List<Lane> lanes = new ArrayList<>();
    for (int i = 0; i < race.sessionIds().size(); i++) {
      String id = race.sessionIds().get(i);
      SessionSummary session =
          caller == null ? null : core.store().session(id).map(StoredSession::summary).orElse(null);
      lanes.add(
          new Lane(
              race.request().entrants().get(i).label(),
              id,
              session,
              session == null ? null : SessionDetails.read(core.store(), id).spent(),
              session == null
                  ? null
                  : new EntrantWork(requireNonNull(caller), id)
                      .changes(race.finished())
                      .orElse(null),
              race.problems().get(id)));
    }
    return new RaceInfo(
        race.id(),
        race.title(),
        race.request().cwd(),
        race.createdAt(),
        race.finished(),
        race.winner(),
        lanes);
  }
}
