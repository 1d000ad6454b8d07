package dev.stayline.gateway;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.access.Devices;
import dev.stayline.config.Config;
import dev.stayline.config.Notify;
import dev.stayline.notify.Courier;
import dev.stayline.notify.Notifier;
import dev.stayline.notify.Vapid;
import dev.stayline.notify.WebPush;
import dev.stayline.notify.Webhooks;
import dev.stayline.protocol.Home;
import dev.stayline.session.Time;
import dev.stayline.store.Journal;
import dev.stayline.store.Store;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Assembles notifications: Web Push, webhooks, and what decides when to send them. */
record NoticeServices(Notifier notifier, WebPush push, Vapid vapid, Courier courier)
    implements AutoCloseable {
  /**
   * A private gateway has no {@code front}, and so no address for a webhook's notice to lead to.
   */
  static NoticeServices open(
      Config config,
      Home home,
      @Nullable Front front,
      Store store,
      Journal journal,
      Devices devices,
      Time time,
      Executor readers) {
    Notify settings = config.notifications();
    Courier courier = new Courier();
    Vapid vapid =
        new Vapid(
            home.folder().resolve("push.key"),
            requireNonNullElse(
                settings.contact(), front == null ? Front.NO_CONTACT : front.contact()));
    WebPush push = new WebPush(store, journal, devices, vapid, courier, settings.pushOrigins());
    Webhooks webhooks =
        new Webhooks(
            front == null ? List.of() : settings.webhooks(),
            courier,
            () -> requireNonNull(front).url());
    return new NoticeServices(
        new Notifier(store, time, readers, config.limits(), push, webhooks), push, vapid, courier);
  }

  @Override
  public void close() {
    courier.close();
  }
}
