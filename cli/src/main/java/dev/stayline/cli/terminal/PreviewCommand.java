package dev.stayline.cli.terminal;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.Endpoint;
import dev.stayline.feature.preview.PreviewOperations;
import dev.stayline.feature.preview.PreviewOperations.OpenPreview;
import dev.stayline.feature.preview.PreviewOperations.PortList;
import dev.stayline.feature.preview.PreviewOperations.PortRef;
import dev.stayline.feature.preview.PreviewOperations.PreviewLink;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "preview",
    description =
        "List the ports on which a session listens, or print a link that opens one in a browser.")
public final class PreviewCommand extends FolderCommand {
  @Parameters(arity = "0..1", paramLabel = "PORT", description = "One of the session's ports.")
  @Nullable Integer port;

  @Option(names = "--close", description = "Sign every browser out of it.")
  boolean close;

  @Override
  public Integer call() {
    String id = sessionToChange(givenSession()).sessionId();
    if (port == null) {
      if (close) {
        throw new WrongUse("Say which port's preview to close");
      }
      PortList list = ask(PreviewOperations.LIST, new SessionRef(id));
      if (json || list.ports().isEmpty()) {
        return report(list, "Neither this session's agent nor its terminals listen on a port.");
      }
      io.table(
          List.of("PORT", "PROGRAM"),
          list.ports().stream()
              .map(each -> List.of("" + each.port(), Printable.line(each.program()))));
      return DONE;
    } else if (close) {
      return report(ask(PreviewOperations.CLOSE, new PortRef(id, port)), "Closed.");
    }
    PreviewLink link = ask(PreviewOperations.OPEN, new OpenPreview(id, port, hostForThisMachine()));
    io.noteIfAtTerminal("This link signs one browser in, within five minutes.");
    return report(link, link.url());
  }

  /** A browser beside the gateway needs no port on the way in. */
  private @Nullable String hostForThisMachine() {
    if (!io.hasScreen() || !(endpoint() instanceof Endpoint.Local)) {
      return null;
    }
    URI own = URI.create(ask(GatewayOperations.STATUS, None.NONE).url());
    return Subnet.isLoopback(own) ? own.getHost() : null;
  }
}
