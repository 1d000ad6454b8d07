package dev.stayline.core.sandbox;

import dev.stayline.ground.process.Launch;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.SandboxKind;
import java.nio.file.Path;
import java.util.List;

/** What a session needs of the sandbox. Every method may block. */
public interface Sandboxes {
  /**
   * What a process that starts now would get.
   *
   * @param gaps what that leaves open, a sentence for each
   */
  record Offer(SandboxKind kind, List<String> gaps) {}

  /**
   * Throws a failure that says what to do if nothing can confine, and the user has not allowed
   * that.
   */
  Offer offer();

  /**
   * Returns all that is granted to a session with these agents' names and these grants of its own.
   */
  List<Grant> grantsOf(List<String> names, List<Grant> own);

  /** Gives a process its walls and, if it has a session, its credential. */
  Launch confine(Launch plain, SandboxSubject tenant, String processId);

  /** Sweeps a running process's walls. See {@link Guards#sweep}. */
  List<Guards.Finding> sweep(String processId, Guards guards, boolean atWork, boolean thorough);

  /** Says whether a real path is the gateway's own, and so cannot be granted. */
  boolean isPrivate(Path realPath);

  /** Returns the backups outside the home that are hidden from a process which starts now. */
  List<String> hiddenBackups();
}
