package dev.stayline.protocol.operation;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import org.jspecify.annotations.Nullable;

/** Operations that tell people who are away when a session needs them. */
@OperationGroup.Listed(as = "notifications")
public final class NotifyOperations implements OperationGroup {
  public static final Operation<Attend, None> ATTEND =
      new Operation<>(
              "session.attend",
              Role.DRIVER,
              Attend.class,
              None.class,
              "Says that a person is at this session now, which holds its notifications back for a while; or that they have left. A prompt, an answer and a cancel say the same.")
          .openTo(Guests.SHARE_LINKS)
          .about(Attend::sessionId);

  public static final Operation<None, PushKey> KEY =
      new Operation<>(
          "push.key",
          Role.DRIVER,
          None.class,
          PushKey.class,
          "Gives the gateway's VAPID key, in base64url.");

  public static final Operation<PushSubscription, None> SUBSCRIBE =
      new Operation<>(
          "push.subscribe",
          Role.DRIVER,
          PushSubscription.class,
          None.class,
          "Sets this device's Web Push subscription, which must be at a known push service.");

  public static final Operation<None, None> UNSUBSCRIBE =
      new Operation<>(
          "push.unsubscribe",
          Role.DRIVER,
          None.class,
          None.class,
          "Ends this device's subscription.");

  public static final Operation<None, None> TEST =
      new Operation<>(
          "push.test",
          Role.DRIVER,
          None.class,
          None.class,
          "Sends this device a notification, and says whether its push service took it.");

  private NotifyOperations() {}

  /** It is not {@link AboutSession}, since somebody else's lease must not refuse it. */
  public record Attend(String sessionId, Boolean present) {
    public Attend {
      Ids.check("sessionId", sessionId);
    }
  }

  public record PushKey(String publicKey) {}

  /** The keys are in base64url, as a browser gives them. */
  public record PushSubscription(String endpoint, String p256dh, String auth) {
    @Override
    public String toString() {
      return "a push subscription";
    }
  }

  /**
   * What a notification holds.
   *
   * @param route the fragment at which the web app shows it
   */
  public record Notice(
      String title,
      String body,
      String route,
      @Nullable String sessionId,
      @Nullable String requestId) {}
}
