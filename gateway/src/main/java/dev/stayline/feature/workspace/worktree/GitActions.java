package dev.stayline.feature.workspace.worktree;

import dev.stayline.core.Core;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.text.OneLine;
import java.util.List;

/** Tells a session's conversation what has been done to its branch. Blocks. */
record GitActions(Core core) {
  void record(String sessionId, String message, String by) {
    if (core.store().session(sessionId).isPresent()) {
      core.sessions()
          .record(sessionId, List.of(new EventData.GitAction(OneLine.of(message))), by)
          .join();
    }
  }
}
