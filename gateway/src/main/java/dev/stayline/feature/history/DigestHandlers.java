package dev.stayline.feature.history;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.protocol.operation.DigestOperations;
import java.util.concurrent.Executor;

/**
 * The handlers of the operations that give sessions in short form.
 *
 * @param readers where the store is read, which blocks
 */
public record DigestHandlers(Reports reports, Waits waits, Executor readers) {
  public void addTo(Catalogue catalogue) {
    catalogue.add(DigestOperations.WAIT, (in, call) -> call.whileWanted(waits.await(in)));
    catalogue.add(
        DigestOperations.TRANSCRIPT,
        (in, call) -> call.whileWanted(LongRead.inSteps(readers, reports.transcript(in))));
  }
}
