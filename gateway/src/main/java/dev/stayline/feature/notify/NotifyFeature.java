package dev.stayline.feature.notify;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.NotifyOperations;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Notifications by Web Push and by webhook. */
public final class NotifyFeature {
  public static final Declarations DECLARATIONS =
      Declarations.of(NotifyOperations.class).withSettings("notify", NotifySettings::read);

  private static final Logger LOG = System.getLogger(NotifyFeature.class.getName());
  private static final String NO_CONTACT = "mailto:stayline@example.org";

  private NotifyFeature() {}

  /**
   * Install it after the operations on turns.
   *
   * @param url where a webhook's notice leads; a private gateway has none, and so no webhooks
   * @param publicUrl the address that the user has set, if any
   */
  public static void install(Core core, @Nullable Supplier<URI> url, @Nullable URI publicUrl)
      throws IOException {
    NotifySettings settings = core.config().settings(NotifySettings.class);
    HttpPoster poster = core.lifetime().own(new HttpPoster());
    Vapid vapid = new Vapid(core.home().path(HomeEntry.PUSH_KEY), contact(settings, publicUrl));
    if (core.store() instanceof SharedStore shared) {
      // A browser's subscription is tied to one key, and must be good at every host.
      vapid.adopt(shared.agreeOnText("push.key", vapid.pem()));
    }
    WebPush push =
        new WebPush(
            core.store(),
            core.journal(),
            core.devices(),
            vapid,
            poster,
            settings.pushOrigins(),
            core.readers());
    Webhooks webhooks =
        new Webhooks(
            url == null ? List.of() : settings.webhooks(), poster, () -> requireNonNull(url).get());
    Notifier notifier =
        core.lifetime()
            .own(
                new Notifier(
                    core.store(), core.journal(), core.time(), core.limits(), push, webhooks));
    core.feeds().onChange(notifier::changed);
    core.feeds().onCheckpoint(notifier::changed);
    core.lifetime().onceListening(notifier::start);
    new NotifyHandlers(notifier, push, core.work()).addTo(core.catalogue());
  }

  /** Returns something that a push service accepts as a contact. Apple's refuses a local name. */
  private static String contact(NotifySettings settings, @Nullable URI publicUrl) {
    if (settings.contact() != null && NotifySettings.isLocal(settings.contact())) {
      LOG.log(
          Level.WARNING,
          "The contact under [notify] is not used, since Apple refuses a local address");
    }
    String site =
        publicUrl != null && publicUrl.getScheme().equals("https") ? publicUrl.toString() : null;
    return Stream.of(settings.contact(), site)
        .filter(contact -> contact != null && !NotifySettings.isLocal(contact))
        .findFirst()
        .orElse(NO_CONTACT);
  }
}
