package dev.stayline.feature.inbox;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.OperationGroup;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on what needs a person. */
@OperationGroup.Listed(as = "the inbox")
public final class InboxOperations implements OperationGroup {
  public static final Operation<ListInbox, InboxPage> LIST =
      new Operation<>(
          "inbox.list",
          Role.OBSERVER,
          ListInbox.class,
          InboxPage.class,
          "Lists what needs a person: requests that wait, then failures and needed logins, then finished work that nobody has seen. It gives the items of up to `limit` sessions (default 30, at most 200), and counts the sessions that are `more`.");

  public static final Operation<DismissItem, None> DISMISS =
      new Operation<>(
          "inbox.dismiss",
          Role.DRIVER,
          DismissItem.class,
          None.class,
          "Marks an item as seen, on every device. A request stays until it is answered.");

  private InboxOperations() {}

  public record ListInbox(@Nullable Integer limit) {}

  /** {@code working} and {@code paused} count the sessions that need nobody yet. */
  public record InboxPage(List<InboxItem> items, int more, int working, int paused) {}

  public record DismissItem(String itemId) {}
}
