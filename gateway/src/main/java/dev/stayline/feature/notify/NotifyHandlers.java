package dev.stayline.feature.notify;

import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.NotifyOperations;
import dev.stayline.protocol.operation.TurnOperations;

/** The handlers of the operations on notifications. */
public record NotifyHandlers(Notifier notifier, WebPush push, BlockingWork work) {
  public void addTo(Catalogue catalogue) {
    catalogue.before(TurnOperations.PROMPT, this::notePresence);
    catalogue.before(TurnOperations.CANCEL, this::notePresence);
    catalogue.before(TurnOperations.RESPOND, this::notePresence);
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

  private void notePresence(AboutSession request, Call call) {
    notifier.attend(Content.excerpt(request.sessionId(), 200), call.device(), true);
  }
}
