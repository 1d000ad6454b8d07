package dev.stayline.feature.history;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.protocol.operation.SearchOperations;

/** The handler of the search of all sessions. */
public record SearchHandlers(Search search, FileWork work) {
  public void addTo(Catalogue catalogue) {
    catalogue.add(
        SearchOperations.SEARCH,
        (in, call) -> {
          String own = call.device().sessionId();
          if (in.sessionId() != null && !call.device().maySee(in.sessionId())) {
            throw Catalogue.notAvailable();
          }
          return work.read(call, null, () -> search.find(in, own != null ? own : in.sessionId()));
        });
  }
}
