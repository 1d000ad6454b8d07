package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.access.Device;
import dev.stayline.core.session.SessionDetails;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.disk.PinnedFolder;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Walls;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.SessionState;
import java.nio.file.Path;

/** Decides where an agent may start a session of its own, and how many. Blocks. */
record ChildSessions(Core core) {
  /**
   * A child writes no more than its parent does, so it works in the parent's folder or below it.
   */
  PinnedFolder pin(String cwd, boolean readOnly, Device agent) {
    String parentId = requireNonNull(agent.sessionId());
    PinnedFolder parent = SessionDetails.place(core.store(), parentId);
    Path real = Walls.real(Path.of("/").resolve(cwd.replace("\0", "")));
    // Before it is pinned too, so that a refusal does not show what exists.
    requireWritable(real, parent, parentId);
    PinnedFolder place = PinnedFolder.pin(cwd, readOnly || parent.readOnly(), parent.source());
    requireWritable(Path.of(place.root()), parent, parentId);
    return place;
  }

  private void requireWritable(Path folder, PinnedFolder parent, String parentId) {
    boolean writable =
        core.store()
            .session(parentId)
            .map(stored -> stored.row().processId())
            .flatMap(core.supervisor()::guardsOf)
            .map(guards -> guards.walls().accessTo(folder) == Access.WRITE)
            .orElseGet(core.sandbox()::isOff);
    if (!folder.startsWith(parent.root()) || !writable) {
      throw ErrorCode.OUTSIDE_WORKSPACE.because(
          "An agent starts sessions in its own folder, %s, or in a folder below it that it may write",
          parent.root());
    }
  }

  /** Counts a session that is about to be stored. */
  void add(String sessionId, Device agent) {
    core.agentCredentials()
        .lineage()
        .add(
            sessionId,
            requireNonNull(agent.sessionId()),
            core.limits().amount(Limit.CHILD_SESSIONS),
            id ->
                core.store()
                    .session(id)
                    .filter(stored -> stored.summary().state() == SessionState.CLOSED)
                    .isEmpty());
  }
}
