package dev.stayline.core.session;

import dev.stayline.core.sandbox.SandboxSubject;
import dev.stayline.core.sandbox.Sandboxes;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.Grant;
import dev.stayline.protocol.SandboxKind;
import java.nio.file.Path;
import java.util.List;

/** Simulated agents are no processes, so there is nothing to confine. */
final class NoSandbox implements Sandboxes {
  @Override
  public Offer offer() {
    return new Offer(SandboxKind.OFF, List.of());
  }

  @Override
  public List<Grant> grantsOf(List<String> names, List<Grant> own) {
    return own;
  }

  @Override
  public Launch confine(Launch plain, SandboxSubject tenant, String processId) {
    return plain;
  }

  @Override
  public List<Guards.Finding> sweep(
      String processId, Guards guards, boolean atWork, boolean thorough) {
    return List.of();
  }

  @Override
  public boolean isPrivate(Path realPath) {
    return false;
  }

  @Override
  public List<String> hiddenBackups() {
    return List.of();
  }
}
