package dev.stayline.protocol.operation;

import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.proof.Author;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations that show who did what in a session. */
@OperationGroup.Listed(as = "proof")
public final class ProofOperations implements OperationGroup {
  public static final Operation<ExportSession, ExportPart> EXPORT =
      new Operation<>(
              "session.export",
              Role.OBSERVER,
              ExportSession.class,
              ExportPart.class,
              "Gives a signed transcript in parts. Pass `nextCursor` as `cursor` until there is none; the texts, joined, are the file.")
          .on(RunsOn.ANY_HOST);

  public static final Operation<SessionRef, AuthorList> AUTHORS =
      new Operation<>(
              "session.authors",
              Role.OBSERVER,
              SessionRef.class,
              AuthorList.class,
              "Names the devices that are the `by` of a session's events.")
          .on(RunsOn.ANY_HOST)
          .openToAgents();

  public static final Operation<None, GatewayKey> KEY =
      new Operation<>(
              "gateway.key",
              Role.OBSERVER,
              None.class,
              GatewayKey.class,
              "Gives the key that verifies this gateway's transcripts, in hexadecimal. `hostKeys` has it too, with the key of every host that has shared its store.")
          .openTo(Guests.SHARE_LINKS);

  private ProofOperations() {}

  public record GatewayKey(String publicKey, List<String> hostKeys) {}

  public record ExportSession(String sessionId, @Nullable String cursor) implements AboutSession {}

  public record ExportPart(String text, @Nullable String nextCursor) {}

  public record AuthorList(List<Author> authors) {}
}
