package dev.stayline.feature.room;

import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.Peer;
import dev.stayline.ground.config.Network;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.RelayOperations;
import dev.stayline.protocol.operation.RelayOperations.Dismissal;
import dev.stayline.protocol.operation.RelayOperations.Recorded;
import dev.stayline.protocol.operation.RelayOperations.RegisterRelay;
import dev.stayline.protocol.operation.RoomOperations.RelayAddress;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.room.service.MemberRegistry;
import dev.stayline.room.service.RelayControl;
import dev.stayline.room.service.RoomService;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The handlers of what a relay in another process asks. Thread-safe. */
public final class RelayHandlers {
  private record Registration(Peer peer, MemberRegistry registrar, RelayAddress address) {}

  private final RoomService rooms;
  private final boolean hasOwnRelay;
  private @Nullable Registration current;

  public RelayHandlers(RoomService rooms, boolean hasOwnRelay) {
    this.rooms = rooms;
    this.hasOwnRelay = hasOwnRelay;
  }

  public void addTo(Catalogue catalogue) {
    catalogue.addEffect(
        RelayOperations.REGISTER, (in, call) -> register(in, call.connection().peer()));
    catalogue.add(RelayOperations.ADMIT, (in, call) -> registrarOf(call).admit(in));
    catalogue.add(RelayOperations.PUBLISH, (in, call) -> registrarOf(call).publish(in));
    catalogue.add(RelayOperations.LEAVE, (in, call) -> registrarOf(call).leave(in));
  }

  public synchronized Optional<RelayAddress> address() {
    return Optional.ofNullable(current).map(Registration::address);
  }

  private synchronized void register(RegisterRelay relay, Peer peer) {
    if (hasOwnRelay) {
      throw ErrorCode.ALREADY_EXISTS.because(
          "This gateway has its own relay. To use another, set relay_url under [rooms], or run `stayline room service`");
    }
    if (!relay.version().equals(Release.VERSION)) {
      throw ErrorCode.STALE_PROGRAM.because(
          "The relay is version %s and the room service is %s. Run the same version of both",
          Excerpt.of(relay.version(), 40), Release.VERSION);
    }
    if (Network.parseUrl(relay.url()).isEmpty()) {
      throw ErrorCode.INVALID_PARAMS.because("'url' must be %s", Network.URL_FORM);
    }
    RelayAddress address =
        new RelayAddress(relay.url(), false, relay.fingerprint(), relay.quicFingerprint());
    if (current != null && current.peer().equals(peer)) {
      current = new Registration(peer, current.registrar(), address);
      return;
    }
    RelayControl line = new Notifications(peer);
    current = new Registration(peer, rooms.attach(line), address);
    peer.whenClosed(() -> gone(peer, line));
  }

  /** Makes the relay connect again, and so find the host that has the rooms now. */
  public synchronized void dismiss() {
    if (current != null) {
      Peer peer = current.peer();
      peer.run(() -> peer.remote().abort(new IOException("Another host has taken over the rooms")));
    }
  }

  private synchronized void gone(Peer peer, RelayControl line) {
    rooms.detach(line);
    if (current != null && current.peer().equals(peer)) {
      current = null;
    }
  }

  private synchronized MemberRegistry registrarOf(Call call) {
    Peer peer = call.connection().peer();
    if (current == null || !current.peer().equals(peer)) {
      throw ErrorCode.NOT_OWNED.because(
          "This connection is not the rooms' relay; relay.register makes it that");
    }
    return current.registrar();
  }

  /**
   * There are never many waiting, since each follows a call of the relay's or ends one of its
   * members.
   */
  private record Notifications(Peer peer) implements RelayControl {
    @Override
    public void recorded(Recorded recorded) {
      send(RelayOperations.RECORDED, recorded);
    }

    @Override
    public void dismiss(Dismissal dismissal) {
      send(RelayOperations.DISMISS, dismissal);
    }

    @Override
    public void replaced() {
      send(RelayOperations.REPLACED, None.NONE);
    }

    private void send(String method, Record params) {
      peer.run(() -> peer.remote().send(RpcMessage.notification(method, params)));
    }
  }
}
