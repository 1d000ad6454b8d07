package dev.stayline.cli.access;

import dev.stayline.cli.common.LinkPrinter;
import dev.stayline.cli.common.SessionCommand;
import dev.stayline.cli.display.Times;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.ShareLink;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "share", description = "Show a link that lets others into one session for a while.")
public final class ShareCommand extends SessionCommand {
  @Option(
      names = "--role",
      description = "observer (the default) or driver. A driver can make the agent run commands.")
  Role role = Role.OBSERVER;

  @Option(
      names = "--for",
      paramLabel = "TIME",
      description = "Such as 30m, 8h or 7d. Default: ${DEFAULT-VALUE}.")
  String lasts = "24h";

  @Option(names = "--name", description = "Who it is for, as history will show it. Default: guest.")
  @Nullable String name;

  @CommandLine.Mixin LinkPrinter.Options showing = new LinkPrinter.Options();

  @Override
  public Integer call() {
    long millis =
        Limit.parseTime(lasts)
            .orElseThrow(() -> new WrongUse("--for takes a time such as 30m, 8h or 7d"));
    String id = session(session).sessionId();
    LinkPrinter.requireReach(this, showing);
    ShareLink share =
        once(
            AccessOperations.SHARE,
            new CreateShare(id, role, Math.clamp(millis / 1000, 0, Integer.MAX_VALUE), name));
    if (json) {
      io.json(share);
    } else {
      LinkPrinter.show(
          io,
          share.url(),
          "Whoever has this link can %s the session %s until %s, or until `stayline devices revoke %s`."
              .formatted(
                  role == Role.DRIVER ? "drive" : "watch",
                  id,
                  Times.local(share.expiresAt()),
                  share.deviceId()),
          showing);
    }
    return DONE;
  }
}
