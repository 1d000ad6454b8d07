package dev.stayline.feature.notify;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.protocol.operation.NotifyOperations;

/** The handlers of the operations on notifications. */
public record NotifyHandlers(Notifier notifier, WebPush push, FileWork work) {
  public void addTo(Catalogue catalogue) {
    catalogue.addEffect(
        NotifyOperations.ATTEND,
        (in, call) -> {
          if (!call.device().maySee(in.sessionId())) {
            throw Catalogue.notAvailable();
          }
          notifier.attend(in.sessionId(), call.device(), in.present());
        });
    catalogue.add(NotifyOperations.KEY, (_, call) -> work.change(call, "push.key", push::key));
    catalogue.add(
        NotifyOperations.SUBSCRIBE,
        (in, call) -> work.change(call, "push.key", () -> push.subscribe(call.device(), in)));
    catalogue.add(
        NotifyOperations.UNSUBSCRIBE,
        (_, call) -> work.change(call, "push.key", () -> push.unsubscribe(call.device())));
    catalogue.add(
        NotifyOperations.TEST,
        (_, call) -> work.change(call, "push.key", () -> push.test(call.device())));
  }
}
