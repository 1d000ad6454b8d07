package dev.stayline.protocol.operation;

import org.jspecify.annotations.Nullable;

/** The input of an operation on a folder: a session's, or one from {@code workspace.open}. */
public interface AboutWorkspace {
  @Nullable String sessionId();

  @Nullable String workspaceId();
}
