package dev.stayline.cli.tasks;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Style;
import dev.stayline.cli.display.Times;
import dev.stayline.feature.inbox.InboxOperations;
import dev.stayline.feature.inbox.InboxOperations.DismissItem;
import dev.stayline.feature.inbox.InboxOperations.InboxPage;
import dev.stayline.feature.inbox.InboxOperations.ListInbox;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.InboxItem.ItemKind;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "inbox",
    description = "Show what needs you: requests, failures and finished work.",
    subcommands = InboxCommand.Done.class)
public final class InboxCommand extends ClientCommand {
  @Option(
      names = {"-n", "--limit"},
      paramLabel = "N",
      description = "How many sessions. Default: 30.")
  @Nullable Integer limit;

  @Override
  public Integer call() {
    InboxPage page = ask(InboxOperations.LIST, new ListInbox(limit));
    if (json) {
      io.json(page);
      return DONE;
    }
    for (InboxItem item : page.items()) {
      io.out()
          .println(
              Items.style(item).paint(Items.label(item), io.colour())
                  + "  "
                  + Printable.line(item.title())
                  + Style.FAINT.paint(
                      Printable.line(
                          (item.session() == null ? "" : " · " + Items.where(item.session()))
                              + " · "
                              + Times.ago(item.at())),
                      io.colour()));
      Items.details(item).forEach(line -> io.out().println("  " + line));
      io.out()
          .println(
              "  " + Style.FAINT.paint(Printable.line(Items.advice(item)), io.colour()) + "\n");
    }
    io.say((page.items().isEmpty() ? "Nothing needs you. " : "") + Items.rest(page) + ".");
    return DONE;
  }

  @Command(name = "done", description = "Mark an item as seen, on every device.")
  static final class Done extends ClientCommand {
    @Parameters(
        paramLabel = "ITEM",
        arity = "0..1",
        description = "A session, or the id of a problem.")
    @Nullable String item;

    @Option(names = "--finished", description = "All finished work instead.")
    boolean finished;

    @Override
    public Integer call() {
      if (finished == (item != null)) {
        throw new WrongUse("Name a session, or give --finished");
      }
      List<InboxItem> all = ask(InboxOperations.LIST, new ListInbox(Integer.MAX_VALUE)).items();
      List<InboxItem> chosen =
          all.stream()
              .filter(
                  each -> finished ? each.kind() == ItemKind.FINISHED : each.itemId().equals(item))
              .toList();
      chosen.forEach(each -> ask(InboxOperations.DISMISS, new DismissItem(each.itemId())));
      if (chosen.isEmpty() && !finished) {
        ask(SessionOperations.MARK_READ, new SessionRef(session(item).sessionId()));
      }
      return report(
          None.NONE,
          "Marked %s as seen.".formatted(Io.count(finished ? chosen.size() : 1, "item")));
    }
  }
}
