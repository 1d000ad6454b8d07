package dev.stayline.feature.history;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.capacity.LongRead;
import dev.stayline.ground.store.sql.EventPacker;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.SearchOperations;

/**
 * Ways to read what has happened: search, short forms for other agents, and signed exports. It also
 * packs what is over.
 */
public final class HistoryFeature {
  public static final Declarations DECLARATIONS =
      Declarations.of(SearchOperations.class, DigestOperations.class, ProofOperations.class);

  private HistoryFeature() {}

  public static void install(Core core, SearchIndex index) {
    addSearch(core, index);
    addDigests(core);
    addExports(core);
    Packing packing =
        core.lifetime().own(new Packing(new EventPacker(core.store(), core.journal())));
    core.feeds().onAppend(_ -> packing.changed());
  }

  private static void addSearch(Core core, SearchIndex index) {
    Indexer indexer = core.lifetime().own(new Indexer(core.store(), index));
    core.feeds().onAppend(indexer::changed);
    core.feeds().onDeletion(indexer::changed);
    Search search = new Search(indexer, index, core.store());
    core.catalogue()
        .add(
            SearchOperations.SEARCH,
            (in, call) -> {
              String own = call.device().sessionId();
              if (in.sessionId() != null && !call.device().maySee(in.sessionId())) {
                throw Catalogue.notAvailable(call.device());
              }
              return core.work()
                  .read(
                      call,
                      null,
                      () -> search.find(in, in.sessionId() != null ? in.sessionId() : own));
            });
  }

  private static void addDigests(Core core) {
    TurnWaits waits = new TurnWaits(core);
    core.feeds().onAppend(waits::changed);
    core.feeds().onDeletion(waits::changed);
    Catalogue catalogue = core.catalogue();
    catalogue.add(DigestOperations.WAIT, (in, call) -> call.whileWanted(waits.await(in)));
    catalogue.add(
        DigestOperations.TRANSCRIPT,
        (in, call) ->
            call.whileWanted(LongRead.inSteps(core.readers(), new TranscriptRead(core, in))));
  }

  private static void addExports(Core core) {
    Exports exports = new Exports(core);
    Catalogue catalogue = core.catalogue();
    catalogue.add(
        ProofOperations.EXPORT,
        (in, call) -> call.whileWanted(LongRead.once(core.readers(), () -> exports.part(in))));
    catalogue.add(
        ProofOperations.AUTHORS, (in, _) -> core.read(() -> exports.authors(in.sessionId())));
  }
}
