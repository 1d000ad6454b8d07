package dev.stayline.gateway;

import static java.util.Objects.requireNonNull;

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
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Assembles notifications: Web Push, webhooks, and what decides when to send them. */
record NoticeServices(Notifier notifier, WebPush push, Vapid vapid, Courier courier)
    implements AutoCloseable {
  private static final Logger LOG = System.getLogger(NoticeServices.class.getName());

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
    Vapid vapid = new Vapid(home.folder().resolve("push.key"), contact(settings, front));
    WebPush push =
        new WebPush(store, journal, devices, vapid, courier, settings.pushOrigins(), readers);
    Webhooks webhooks =
        new Webhooks(
            front == null ? List.of() : settings.webhooks(),
            courier,
            () -> requireNonNull(front).url());
    return new NoticeServices(
        new Notifier(store, journal, time, config.limits(), push, webhooks), push, vapid, courier);
  }

  private static String contact(Notify settings, @Nullable Front front) {
    if (settings.contact() != null && Notify.isLocal(settings.contact())) {
      LOG.log(
          Level.WARNING,
          "The contact under [notify] is not used, since Apple refuses a local address");
    }
    return Stream.of(settings.contact(), front == null ? null : front.contact())
        .filter(contact -> contact != null && !Notify.isLocal(contact))
        .findFirst()
        .orElse(Front.NO_CONTACT);
  }

  @Override
  public void close() throws InterruptedException {
    try (courier) {
      notifier.close();
    }
  }
}
