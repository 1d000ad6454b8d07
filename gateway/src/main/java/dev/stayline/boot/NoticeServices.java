package dev.stayline.boot;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.access.Devices;
import dev.stayline.feature.notify.HttpPoster;
import dev.stayline.feature.notify.Notifier;
import dev.stayline.feature.notify.Vapid;
import dev.stayline.feature.notify.WebPush;
import dev.stayline.feature.notify.Webhooks;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Config;
import dev.stayline.ground.config.NotifySettings;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.protocol.Home;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Assembles notifications: Web Push, webhooks, and what decides when to send them. */
record NoticeServices(Notifier notifier, WebPush push, Vapid vapid, HttpPoster poster)
    implements AutoCloseable {
  private static final Logger LOG = System.getLogger(NoticeServices.class.getName());

  /**
   * A private gateway has no {@code endpoint}, and so no address for a webhook's notice to lead to.
   */
  static NoticeServices open(
      Config config,
      Home home,
      @Nullable PublicEndpoint endpoint,
      Store store,
      Journal journal,
      Devices devices,
      Time time,
      Executor readers) {
    NotifySettings settings = config.notifications();
    HttpPoster poster = new HttpPoster();
    Vapid vapid = new Vapid(home.folder().resolve("push.key"), contact(settings, endpoint));
    WebPush push =
        new WebPush(store, journal, devices, vapid, poster, settings.pushOrigins(), readers);
    Webhooks webhooks =
        new Webhooks(
            endpoint == null ? List.of() : settings.webhooks(),
            poster,
            () -> requireNonNull(endpoint).url());
    return new NoticeServices(
        new Notifier(store, journal, time, config.limits(), push, webhooks), push, vapid, poster);
  }

  private static String contact(NotifySettings settings, @Nullable PublicEndpoint endpoint) {
    if (settings.contact() != null && NotifySettings.isLocal(settings.contact())) {
      LOG.log(
          Level.WARNING,
          "The contact under [notify] is not used, since Apple refuses a local address");
    }
    return Stream.of(settings.contact(), endpoint == null ? null : endpoint.contact())
        .filter(contact -> contact != null && !NotifySettings.isLocal(contact))
        .findFirst()
        .orElse(PublicEndpoint.NO_CONTACT);
  }

  @Override
  public void close() throws InterruptedException {
    try (poster) {
      notifier.close();
    }
  }
}
