package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations that read and follow what happens, and the notifications that they bring. */
@OperationGroup.Listed(as = "events", critical = true)
public final class EventOperations implements OperationGroup {
  public static final Operation<ReadEvents, EventPage> READ =
      new Operation<>(
              "session.events",
              Role.OBSERVER,
              ReadEvents.class,
              EventPage.class,
              "Reads a page of history, oldest first: the events just `after` or just `before` a sequence number. A page ends on a whole message where it can. It never wakes the agent.")
          .on(RunsOn.ANY_HOST)
          .openToAgents();

  public static final Operation<Attach, Snapshot> ATTACH =
      new Operation<>(
              "session.attach",
              Role.OBSERVER,
              Attach.class,
              Snapshot.class,
              "Returns a snapshot, then sends every later event. With `after`, sends every event after that one instead of recent history. Needs a connection.")
          .openToAgents();

  public static final Operation<SessionRef, None> DETACH =
      new Operation<>(
              "session.detach",
              Role.OBSERVER,
              SessionRef.class,
              None.class,
              "Stops a session's events on this connection. The session goes on. Needs a connection.")
          .on(RunsOn.ANY_HOST)
          .openToAgents();

  public static final Operation<None, None> WATCH =
      new Operation<>(
              "session.watch",
              Role.OBSERVER,
              None.class,
              None.class,
              "Sends a session's summary whenever the state, title, queue or unread mark of any session changes. Needs a connection.")
          .openTo(Guests.SHARE_LINKS)
          .openToAgents();

  /** Carries {@link EventsAppended} to an attached connection. */
  public static final String APPENDED = "session.appended";

  /** Carries a {@link SessionSummary} to a watching connection. */
  public static final String CHANGED = "session.changed";

  /** Carries a {@link SessionRef} to attached and watching connections. */
  public static final String DELETED = "session.deleted";

  private EventOperations() {}

  public record ReadEvents(
      String sessionId, @Nullable Long after, @Nullable Long before, @Nullable Integer limit)
      implements AboutSession {
    public ReadEvents {
      if (after != null && before != null) {
        throw ErrorCode.INVALID_PARAMS.because("Give 'after' or 'before', not both");
      }
    }
  }

  /** Says whether there are {@code more} events in the direction that was read. */
  public record EventPage(List<Event> events, boolean more) {}

  /** Whether a connection means to act on a session or only to watch it. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum AttachMode {
    DRIVE,
    OBSERVE
  }

  /** The mode defaults to the most that the device's role allows. */
  public record Attach(String sessionId, @Nullable AttachMode mode, @Nullable Long after)
      implements AboutSession {}

  /**
   * Where a newly attached connection starts from.
   *
   * @param history recent events, with each tool call in its latest form only
   */
  public record Snapshot(SessionDetail session, AttachMode mode, List<Event> history) {}

  public record EventsAppended(String sessionId, List<Event> events) {}
}
