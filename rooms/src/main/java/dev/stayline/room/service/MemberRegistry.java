package dev.stayline.room.service;

import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations.AdmitMember;
import dev.stayline.protocol.operation.RelayOperations.NoteLeave;
import dev.stayline.protocol.operation.RelayOperations.NoteTrack;
import java.util.concurrent.CompletableFuture;

/**
 * The service, as a relay reaches it. Calls take effect in order, and what they record comes on the
 * {@link RelayControl}.
 */
public interface MemberRegistry {
  CompletableFuture<None> admit(AdmitMember request);

  CompletableFuture<None> publish(NoteTrack request);

  CompletableFuture<None> leave(NoteLeave request);
}
