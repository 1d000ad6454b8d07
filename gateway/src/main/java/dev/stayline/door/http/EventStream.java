package dev.stayline.door.http;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.feed.Delivery;
import dev.stayline.core.feed.Subscription;
import dev.stayline.door.link.PlainRemote;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.ByteScan;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.EventOperations.Snapshot;
import dev.stayline.protocol.operation.None;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;

/** One session's events as server-sent events. */
final class EventStream implements ClientConnection.Audience, Subscription.Sink, PlainRemote {
  static final String PATH = HttpDoor.API + "session.events";

  private static final Logger LOG = System.getLogger(EventStream.class.getName());

  private static final Delivery.Encoding<ByteSink> ENCODING =
      (_, batch) -> {
        ByteSink out = new ByteSink(batch.lines().length + 256);
        byte[] lines = batch.lines();
        for (int start = 0, end; start < lines.length; start = end) {
          end = ByteScan.indexOf('\n', lines, start, lines.length) + 1;
          // Numbers may jump, so each is copied from its line, which starts with it.
          out.add("id: ")
              .add(
                  lines,
                  ByteScan.indexOf(':', lines, start, end) + 1,
                  ByteScan.indexOf(',', lines, start, end))
              .add("\ndata: ")
              .add(lines, start, end)
              .addByte('\n');
        }
        return out;
      };

  private final Exchange exchange;
  private final ClientConnection connection;

  private EventStream(Exchange exchange, Catalogue catalogue) {
    this.exchange = exchange;
    this.connection = catalogue.connect(exchange.device(), "sse", this, this);
  }

  static void serve(Exchange exchange, Catalogue catalogue) {
    Attach request = requestOf(exchange);
    EventStream stream = new EventStream(exchange, catalogue);
    var _ = exchange.gone().thenRun(stream.connection::close);
    Call call = new Call(exchange.device(), stream.connection);
    var _ =
        catalogue
            .call(EventOperations.ATTACH, () -> request, call)
            .exceptionallyAsync(
                failure -> {
                  stream.end(failure);
                  return null;
                },
                exchange.loop());
  }

  /** The header wins, since a reconnecting client sends it along with its first query. */
  private static Attach requestOf(Exchange exchange) {
    Map<String, List<String>> query = exchange.query();
    String after =
        requireNonNullElse(
            exchange.header("Last-Event-ID"), query.getOrDefault("after", List.of("0")).getFirst());
    List<String> sessionId = query.get("sessionId");
    if (sessionId == null || !after.matches("\\d{1,18}")) {
      throw ErrorCode.INVALID_PARAMS.because(
          "The stream needs ?sessionId=ID, and 'after' or Last-Event-ID must be an event's number");
    }
    return new Attach(sessionId.getFirst(), AttachMode.OBSERVE, Long.parseLong(after));
  }

  @Override
  public Subscription.Sink sinkFor(Snapshot snapshot) {
    exchange.stream().onCredit(connection::resume);
    return this;
  }

  @Override
  public void deliver(Delivery delivery) {
    var _ = exchange.stream().send(delivery.as(ENCODING));
  }

  @Override
  public void deleted() {
    end(ErrorCode.NOT_FOUND.because("The session has been deleted"));
  }

  @Override
  public void expel(String category) {
    end(ErrorCode.UNAUTHENTICATED.because("This device has no valid token"));
  }

  @Override
  public void abort(Throwable cause) {
    LOG.log(Level.WARNING, "Ending an event stream that failed", cause);
    end(cause);
  }

  private void end(Throwable why) {
    exchange.gone().complete(None.NONE);
    exchange.refuse(why);
  }

  @Override
  public Executor thread() {
    return exchange.loop();
  }

  @Override
  public boolean hasCredit() {
    return exchange.begunStream().filter(ServerEvents::hasCredit).isPresent();
  }
}
