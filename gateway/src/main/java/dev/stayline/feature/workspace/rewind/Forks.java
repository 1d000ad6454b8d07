package dev.stayline.feature.workspace.rewind;

import static java.util.Objects.requireNonNullElseGet;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.session.Beginning;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.feature.workspace.SessionStarter;
import dev.stayline.feature.workspace.SessionStorage;
import dev.stayline.feature.workspace.Workspace;
import dev.stayline.feature.workspace.Workspaces;
import dev.stayline.feature.workspace.rewind.RewindOperations.ForkSession;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.git.snapshot.Reverts;
import dev.stayline.ground.git.snapshot.Snapshots;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** Starts sessions from the conversations of others. */
public record Forks(Core core, SessionStarter starter, SessionStorage storage) {
  public CompletableFuture<SessionDetail> fork(ForkSession request, Call call) {
    String id = requireNonNullElseGet(request.forkId(), Ids::next);
    return core.work()
        .read(call, null, () -> read(request, id))
        .thenCompose(source -> start(request, id, source, call))
        .thenApplyAsync(_ -> SessionDetails.read(core.store(), id), core.readers());
  }

  private record Source(Beginning.Fork conversation, PinnedFolder place) {}

  private Source read(ForkSession request, String id) {
    if (core.store().session(id).isPresent()
        && !request.sessionId().equals(SessionDetails.read(core.store(), id).forkedFrom())) {
      throw ErrorCode.ALREADY_EXISTS.because("The id '%s' is in use", id);
    }
    return new Source(
        new Beginning.Fork(
            core.store(), request.sessionId(), request.submissionId(), request.agent()),
        SessionDetails.place(core.store(), request.sessionId()));
  }

  private CompletableFuture<String> start(
      ForkSession request, String id, Source source, Call call) {
    Beginning.Fork conversation = source.conversation();
    BiFunction<String, Supplier<PinnedFolder>, CompletableFuture<String>> create =
        (folder, place) ->
            call.withdrawable(
                core.sessions()
                    .create(
                        new CreateSession(
                            conversation.agent(), folder, conversation.title(), null, id, null),
                        conversation,
                        call.device(),
                        () -> {},
                        place));
    if (!Boolean.TRUE.equals(request.worktree())) {
      return create.apply(
          source.place().root(),
          () -> starter.files().workspaces().pinAgain(source.place(), call.device()));
    }
    return starter.inWorktree(
        id,
        source.place().root(),
        call,
        () -> makeWorktree(request.sessionId(), id, source, call.device()),
        place -> create.apply(place.root(), () -> place));
  }

  /** It begins at the commit of that time, so that merging it takes back nobody's later work. */
  private PinnedFolder makeWorktree(String sourceId, String id, Source source, Device device)
      throws IOException, InterruptedException {
    Workspaces workspaces = starter.files().workspaces();
    PinnedFolder old = source.place();
    EventData.TurnFiles files = source.conversation().files();
    if (files == null) {
      try (Workspace workspace = workspaces.enter(old, device)) {
        Snapshots.Snapshot now = storage.snapshotsOf(sourceId, workspace).take();
        files = now.files();
      }
    }
    CreateSession wanted =
        new CreateSession(
            source.conversation().agent(),
            old.origin(),
            source.conversation().title(),
            null,
            id,
            null,
            true,
            old.readOnly(),
            null,
            null,
            starter.worktrees().baseAround(old).orElse(null),
            null,
            null,
            null,
            null);
    PinnedFolder place;
    try (Workspace origin = workspaces.enter(workspaces.pin(old.origin(), false, device), device)) {
      place = starter.worktrees().create(id, origin, wanted, files.commit());
    }
    if (core.store().session(id).isEmpty()) {
      String tree = files.tree();
      try (Workspace fresh = workspaces.enter(place, device)) {
        List<String> left =
            storage.reading(
                fresh,
                sourceId,
                snapshots -> new Reverts(snapshots).apply(new Reverts.Step("HEAD", tree)));
        source.conversation().leftOut(left);
      }
    }
    return place;
  }
}
