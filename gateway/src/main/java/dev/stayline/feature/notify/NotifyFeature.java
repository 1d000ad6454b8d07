package dev.stayline.feature.notify;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.OutboundHttp;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.store.SharedStore;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.operation.AboutSession;
import dev.stayline.protocol.operation.NotifyOperations;
import dev.stayline.protocol.operation.NotifyOperations.PushKey;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Notifications by Web Push and by webhook. */
public record NotifyFeature(Core core, Notifier notifier) {
  public static final Declarations DECLARATIONS =
      Declarations.of(NotifyOperations.class).withSettings("notify", NotifySettings::read);

  private static final Logger LOG = System.getLogger(NotifyFeature.class.getName());
  private static final String NO_CONTACT = "mailto:stayline@example.org";

  /**
   * Install it after the operations on turns.
   *
   * @param url where a webhook's notice leads; a private gateway has none, and so no webhooks
   * @param publicUrl the address that the user has set, if any
   */
  public static void install(Core core, @Nullable Supplier<URI> url, @Nullable URI publicUrl)
      throws IOException {
    NotifySettings settings = core.config().settings(NotifySettings.class);
    HttpPoster poster = new HttpPoster(core.lifetime().own(new OutboundHttp()));
    Vapid vapid = new Vapid(core.home().path(HomeEntry.PUSH_KEY), contact(settings, publicUrl));
    if (core.store() instanceof SharedStore shared) {
      // A browser's subscription is tied to one key, and must be good at every host.
      vapid.adopt(shared.agreeOnText("push.key", vapid.pem()));
    }
    WebPush push = new WebPush(core, vapid, poster);
    Webhooks webhooks =
        new Webhooks(
            url == null ? List.of() : settings.webhooks(), poster, () -> requireNonNull(url).get());
    Notifier notifier =
        new Notifier(core, () -> Stream.concat(webhooks.receivers(), push.receivers()).toList());
    core.lifetime().own(notifier);
    core.feeds().onChange(notifier::changed);

    core.lifetime().onceListening(notifier::start);
    new NotifyFeature(core, notifier).addTo(core.catalogue(), push, vapid);
  }

  private void addTo(Catalogue catalogue, WebPush push, Vapid vapid) {
    catalogue.before(TurnOperations.PROMPT, this::notePresence);
    catalogue.before(TurnOperations.CANCEL, this::notePresence);
    catalogue.before(TurnOperations.RESPOND, this::notePresence);
    catalogue.addEffect(
        NotifyOperations.ATTEND,
        (in, call) -> {
          if (!call.device().maySee(in.sessionId())) {
            throw Catalogue.notAvailable(call.device());
          }
          notifier.attend(in.sessionId(), call.device(), in.present());
        });
    catalogue.add(
        NotifyOperations.KEY,
        (_, call) -> core.work().change(call, "push.key", () -> new PushKey(vapid.publicKey())));
    catalogue.add(
        NotifyOperations.SUBSCRIBE,
        (in, call) ->
            core.work().change(call, "push.key", () -> push.subscribe(call.device(), in)));
    catalogue.add(
        NotifyOperations.UNSUBSCRIBE,
        (_, call) -> core.work().change(call, "push.key", () -> push.unsubscribe(call.device())));
    catalogue.add(
        NotifyOperations.TEST,
        (_, call) -> core.work().change(call, "push.key", () -> push.test(call.device())));
  }

  private void notePresence(AboutSession request, Call call) {
    // An agent that prompts its child cannot answer it, so a person must still be told.
    notifier.attend(Excerpt.of(request.sessionId(), 200), call.device(), !call.device().isAgent());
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
