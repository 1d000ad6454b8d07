package dev.stayline.feature.device;

import dev.stayline.core.Core;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.TokenIssuer;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.session.Sessions;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.ShareLink;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Makes links that show one session to somebody with no device of their own. */
public record ShareLinks(Devices devices, Links links, Store store, Executor readers) {
  public static void install(Core core, Links links) {
    core.catalogue()
        .add(
            AccessOperations.SHARE,
            new ShareLinks(core.devices(), links, core.store(), core.readers())::share);
  }

  private CompletableFuture<ShareLink> share(CreateShare request, Call call) {
    String id = request.sessionId();
    return CompletableFuture.supplyAsync(
            () -> store.session(id).orElseThrow(() -> Sessions.notFound(id)), readers)
        .thenCompose(_ ->
            new TokenIssuer(devices)
                .share(request, call.device(), links.to(AccessLink.Purpose.SHARE)))
        .thenApplyAsync(
            link -> {
              // A deletion that came in between did not yet know of this link.
              if (store.session(id).isEmpty()) {
                devices.sessionDeleted(id);
                throw Sessions.notFound(id);
              }
              return link;
            },
            readers);
  }
}
