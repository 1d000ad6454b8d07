package dev.stayline.cli.session;

import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.OutputDetail;
import dev.stayline.cli.display.Screen;
import dev.stayline.cli.display.StreamScreen;
import dev.stayline.cli.display.Transcript;
import dev.stayline.client.SessionListener;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.ReadEvents;
import dev.stayline.protocol.operation.SessionDetail;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "log", description = "Print a session's history. It never wakes the agent.")
public final class LogCommand extends SessionCommand {
  @Option(
      names = {"-n", "--tail"},
      paramLabel = "N",
      description = "Only the last N events.")
  @Nullable Long tail;

  @Option(
      names = {"-f", "--follow"},
      description = "Keep printing events as they arrive.")
  boolean follow;

  @Option(
      names = "--full",
      description =
          "Print all of a long output, instead of its start and its end, and any briefing.")
  boolean full;

  @Option(names = "--rewound", description = "Also the turns that have been rewound.")
  boolean rewound;

  @Override
  public Integer call() {
    if (tail != null && tail < 0) {
      throw new WrongUse("--tail takes 0 or more");
    }
    SessionDetail now = session(session);
    long after = tail == null ? 0 : beforeTheLast(tail, now);
    if (!follow && after == now.lastSeq()) {
      return DONE;
    }
    Screen screen = new StreamScreen(io.out(), io.out(), io.colour());
    Transcript transcript =
        new Transcript(
                screen,
                Transcript.Detail.EVERYTHING,
                authorNames(now.sessionId()),
                full ? OutputDetail.FULL : OutputDetail.HISTORY)
            .of(now.sessionId())
            .without(rewound ? null : now.rewound());
    if (after == now.lastSeq()) {
      transcript.goLive();
    }
    CompletableFuture<Integer> status = new CompletableFuture<>();
    client()
        .follow(
            new Attach(now.sessionId(), AttachMode.OBSERVE, after),
            new SessionListener() {
              @Override
              public void event(Event event) {
                if (status.isDone()) {
                  return;
                }
                if (json) {
                  io.json(event);
                } else {
                  transcript.show(event);
                }
                if (event.seq() == now.lastSeq()) {
                  transcript.goLive();
                }
                // An error here is a reader that has had enough, such as `head`.
                if (io.out().checkError() || (!follow && event.seq() == now.lastSeq())) {
                  screen.endLine();
                  status.complete(DONE);
                }
              }

              @Override
              public void disconnected(StaylineException why) {
                io.note("Lost the connection to the gateway; reconnecting.");
              }

              @Override
              public void ended(StaylineException why) {
                status.completeExceptionally(why);
              }
            });
    return StaylineClient.waitFor(status);
  }

  /** Counts back by reading, since the numbers jump where events were lost. */
  private long beforeTheLast(long count, SessionDetail session) {
    long before = session.lastSeq() + 1;
    for (long left = count; ; ) {
      List<Event> page =
          ask(
                  EventOperations.READ,
                  new ReadEvents(
                      session.sessionId(), null, before, (int) Math.min(left + 1, 10_000)))
              .events();
      if (page.isEmpty()) {
        return 0;
      }
      if (page.size() > left) {
        return page.getFirst().seq();
      }
      left -= page.size();
      before = page.getFirst().seq();
    }
  }
}
