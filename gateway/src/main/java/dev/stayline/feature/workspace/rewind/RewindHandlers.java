package dev.stayline.feature.workspace.rewind;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.session.Continuations;
import dev.stayline.core.session.history.PastTurns;
import dev.stayline.core.session.history.RewindPoint;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.feature.workspace.SessionStorage;
import dev.stayline.feature.workspace.Workspace;
import dev.stayline.feature.workspace.rewind.RewindOperations.Choices;
import dev.stayline.feature.workspace.rewind.RewindOperations.ListTurns;
import dev.stayline.feature.workspace.rewind.RewindOperations.ListedTurn;
import dev.stayline.feature.workspace.rewind.RewindOperations.OnConflict;
import dev.stayline.feature.workspace.rewind.RewindOperations.Rewind;
import dev.stayline.feature.workspace.rewind.RewindOperations.RewindOutcome;
import dev.stayline.feature.workspace.rewind.RewindOperations.TurnList;
import dev.stayline.ground.git.FileNames;
import dev.stayline.ground.git.change.Diffs;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.git.snapshot.TurnRecorder;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.Omission;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Works out what a rewind would change, and then has its session do exactly that. */
public record RewindHandlers(Core core, FileWork work, SessionStorage storage) {
  private static final int DEFAULT_TURNS = 50;
  private static final int MAX_TURNS = 1000;

  /** It has no {@code plan} if the files stay as they are. */
  private record Planned(RewindPoint point, Reverts.@Nullable Plan plan, Diff diff) {
    List<String> conflicts() {
      return plan == null ? List.of() : plan.conflicts();
    }

    /** An edit of any other file leaves it the same. */
    String version() {
      return Chain.hash(Json.bytes(List.of(point.from(), point.state(), conflicts(), diff.files())))
          .substring(0, 32);
    }

    RewindOutcome outcome(@Nullable Long seq, @Nullable SendPrompt next) {
      return new RewindOutcome(
          point.turns(),
          diff,
          conflicts(),
          version(),
          seq,
          next == null ? null : next.submissionId());
    }
  }

  public void addTo(Catalogue catalogue) {
    catalogue.add(
        RewindOperations.TURNS, (in, call) -> core.work().read(call, null, () -> list(in)));
    catalogue.add(
        RewindOperations.REWIND,
        (in, call) ->
            rewind(
                in,
                call,
                past ->
                    RewindPoint.before(
                        past,
                        in.submissionId(),
                        !Boolean.FALSE.equals(in.files()),
                        !Boolean.FALSE.equals(in.conversation()))));
    catalogue.add(
        RewindOperations.UNDO, (in, call) -> rewind(in, call, RewindPoint::beforeLastRewind));
  }

  private TurnList list(ListTurns request) {
    return new TurnList(
        PastTurns.of(core.store(), request.sessionId())
            .turns(0)
            .limit(Math.clamp(requireNonNullElse(request.limit(), DEFAULT_TURNS), 1, MAX_TURNS))
            .map(turn ->
                new ListedTurn(
                    turn.submissionId(), turn.seq(), turn.at(), Excerpt.of(turn.prompt(), 200)))
            .toList());
  }

  private CompletableFuture<RewindOutcome> rewind(
      Choices request, Call call, Function<PastTurns, RewindPoint> find) {
    String id = request.sessionId();
    Continuations sessions = new Continuations(core.sessions());
    return sessions
        .whenAtRest(id)
        .thenCompose(_ ->
            core.work()
                .change(
                    call,
                    ".",
                    () -> plan(request, find.apply(PastTurns.of(core.store(), id)), call.device())))
        .thenCompose(planned -> {
          if (Boolean.TRUE.equals(request.preview())) {
            return completedFuture(planned.outcome(null, null));
          }
          requireAgreed(request, planned);
          SendPrompt next = request instanceof Rewind rewind ? nextPrompt(rewind, planned) : null;
          return sessions
              .rewind(id, planned.point(), planned.plan(), next, call.by())
              .thenApply(seq -> planned.outcome(seq, next));
        });
  }

  private Planned plan(Choices request, RewindPoint point, Device device)
      throws IOException, InterruptedException {
    String id = request.sessionId();
    WorkspaceRef place = new WorkspaceRef(id, null);
    if (!point.files()) {
      return new Planned(point, null, Diff.EMPTY);
    }
    if (!work.workspaces().placeOf(place, device).isInRepository()) {
      if (!point.conversation()) {
        throw ErrorCode.NOT_A_REPOSITORY.because(
            "This folder is in no git repository, so no turn's changes are recorded");
      }
      return new Planned(
          point,
          null,
          omitting("The files stay as they are, since they are in no git repository."));
    }
    try (Workspace workspace = work.workspaces().enter(place, device)) {
      SessionStorage.SnapshotTask<Planned> task =
          snapshots -> {
            Reverts.Plan plan =
                new Reverts(snapshots)
                    .plan(point.steps(), request.conflicts() == OnConflict.OVERWRITE);
            plan.paths().forEach(workspace::requireWritable);
            new TurnRecorder(snapshots).keep(plan.before(), plan.after());
            Diff diff =
                Diffs.between(snapshots, plan.before(), plan.after(), null, true)
                    .omitting(plan.omitted());
            return new Planned(
                point,
                plan,
                point.unrecorded()
                    ? diff.and(omitting("Some changes of these turns were not recorded, and stay."))
                    : diff);
          };
      return Boolean.TRUE.equals(request.preview())
          ? storage.reading(workspace, id, task)
          : task.run(storage.snapshotsOf(id, workspace));
    }
  }

  private static Diff omitting(String reason) {
    return Diff.EMPTY.omitting(List.of(new Omission(".", reason)));
  }

  private static void requireAgreed(Choices request, Planned planned) {
    if (request.version() != null && !request.version().equals(planned.version())) {
      throw ErrorCode.VERSION_CONFLICT.because(
          "Nothing was rewound, since the session or its files have changed after the preview. Look again");
    }
    if (request.conflicts() == null && !planned.conflicts().isEmpty()) {
      throw ErrorCode.MERGE_CONFLICT.because(
          "Nothing was rewound, since the same lines have been edited since in %s. Say whether to keep or to overwrite those edits",
          FileNames.of(planned.conflicts()));
    }
  }

  private static @Nullable SendPrompt nextPrompt(Rewind request, Planned planned) {
    List<JsonNode> content =
        Boolean.TRUE.equals(request.resend())
            ? planned.point().prompt()
            : TurnOperations.blocksOf(request.text(), request.content());
    return content == null ? null : new SendPrompt(request.sessionId(), null, content, Ids.next());
  }
}
