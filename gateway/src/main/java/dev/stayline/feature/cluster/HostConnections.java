package dev.stayline.feature.cluster;

import dev.stayline.client.PeerHandler;
import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Peer;
import dev.stayline.core.connection.Pipe;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.ground.store.StoredHost;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Resume;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.EventOperations.AttachMode;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.VoiceOperations;
import dev.stayline.protocol.rpc.RpcMessage;
import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for this host's connections at the other hosts. A connection gets a link of its own to
 * each host that it deals with, so there it is present, holds leases and owns processes like any
 * other, and delays no other. Events do not come this way, but from the store. Thread-safe.
 */
public final class HostConnections implements AutoCloseable {
  private record Bound(String hostId, AttachMode mode) {}

  private final Hosts hosts;
  private final HostCredentials credentials;
  private final Map<Peer, ClientProxy> proxies = new ConcurrentHashMap<>();

  /** So that a connection that takes over from another does so at the other hosts too. */
  private final Map<Peer.Holder, Map<String, Resume>> resumes =
      Collections.synchronizedMap(new WeakHashMap<>());

  public HostConnections(Hosts hosts, HostCredentials credentials) {
    this.hosts = hosts;
    this.credentials = credentials;
  }

  public <I extends Record, O extends Record> CompletableFuture<O> call(
      StoredHost host,
      Peer peer,
      Operation<I, O> operation,
      I input,
      CompletableFuture<None> withdrawn) {
    ClientProxy proxy = proxyOf(peer);
    HostConnection link = proxy.linkTo(host);
    return link.send(connection ->
        connection
            .call(operation, input, withdrawn)
            .thenApply(result -> {
              operation.heldBy(input).ifPresent(heldId -> proxy.dependOn(link, heldId));
              return result;
            }));
  }

  /**
   * Carries out a transfer at another host. Its bytes pass through {@code pipe}, and through no
   * database.
   */
  public <I extends Record, O extends Record> CompletableFuture<O> transfer(
      StoredHost host,
      Device device,
      @Nullable Peer peer,
      Operation<I, O> operation,
      IntFunction<I> withChannel,
      Pipe pipe) {
    HostConnection link =
        peer != null ? proxyOf(peer).linkTo(host) : open(host, device, null, _ -> {}, null);
    TransferRelay<O> relay =
        new TransferRelay<>(
            operation,
            pipe,
            link.send(connection -> connection.openToGateway(operation, withChannel)));
    if (peer == null) {
      var _ = relay.ended().thenRun(link::close);
    }
    return relay.reply();
  }

  private HostConnection open(
      StoredHost host,
      Device device,
      @Nullable Peer peer,
      PeerHandler handler,
      @Nullable Resume resume) {
    if (!host.live()) {
      throw HostCalls.lapsed(host);
    }
    return new HostConnection(host, credentials.endpoint(host, device, peer), handler, resume);
  }

  /** A connection has attached to a session of another host. */
  public void bind(StoredHost host, Peer peer, String sessionId, AttachMode mode) {
    proxyOf(peer).bind(host, sessionId, mode);
  }

  public void release(String sessionId, Peer peer) {
    Optional.ofNullable(proxies.get(peer)).ifPresent(proxy -> proxy.release(sessionId));
  }

  /** Returns the hosts to which a connection has links. */
  public List<StoredHost> hostsOf(Peer peer) {
    return Optional.ofNullable(proxies.get(peer)).map(ClientProxy::hosts).orElse(List.of());
  }

  /**
   * Closes the links to hosts that have gone, and makes connections present again at those that are
   * back.
   */
  public void reconcile() {
    proxies.values().forEach(ClientProxy::reconcile);
  }

  private ClientProxy proxyOf(Peer peer) {
    ClientProxy fresh = new ClientProxy(peer);
    ClientProxy known = proxies.putIfAbsent(peer, fresh);
    if (known != null) {
      return known;
    }
    peer.whenClosed(() -> {
      proxies.remove(peer);
      fresh.close();
    });
    return fresh;
  }

  @Override
  public void close() {
    proxies.values().forEach(ClientProxy::close);
  }

  /** One client connection's links to the other hosts. */
  private final class ClientProxy implements PeerHandler {
    private final Peer peer;
    private final Map<String, HostConnection> links = new HashMap<>();
    private final Map<String, Bound> bound = new HashMap<>();

    /**
     * The links on which the client holds something, such as a lease. If one ends, the client is
     * disconnected, so that it reconnects and asks again.
     */
    private final Map<String, HostConnection> dependencies = new ConcurrentHashMap<>();

    private boolean closed;

    ClientProxy(Peer peer) {
      this.peer = peer;
    }

    synchronized HostConnection linkTo(StoredHost host) {
      if (closed) {
        throw ErrorCode.CONNECTION_LOST.because("The connection has closed");
      }
      if (!host.live()) {
        throw HostCalls.lapsed(host);
      }
      HostConnection link = links.get(host.id());
      return link != null && link.host.url().equals(host.url()) ? link : replaceLink(host);
    }

    private HostConnection replaceLink(StoredHost host) {
      Optional.ofNullable(links.remove(host.id())).ifPresent(HostConnection::close);
      Map<String, Resume> own =
          resumes.computeIfAbsent(peer.holder(), _ -> new ConcurrentHashMap<>());
      HostConnection link = open(host, peer.device(), peer, this, own.get(host.id()));
      links.put(host.id(), link);
      var _ = link.resume().thenAccept(resume -> own.put(host.id(), resume));
      var _ = link.ended().thenRun(() -> peer.run(() -> ended(link)));
      bound.forEach((sessionId, where) -> {
        if (where.hostId().equals(host.id())) {
          attach(link, sessionId, where.mode());
        }
      });
      return link;
    }

    /** If that is refused for the moment, the next {@link #reconcile} opens another link. */
    private static void attach(HostConnection link, String sessionId, AttachMode mode) {
      var _ =
          link.sendAlone(connection ->
                  connection.call(EventOperations.ATTACH, new Attach(sessionId, mode, 0L)))
              .whenComplete((_, failure) -> {
                if (Futures.failedWith(ErrorCode.STORAGE_FAILED, failure)) {
                  link.close();
                }
              });
    }

    void dependOn(HostConnection link, String heldId) {
      dependencies.put(heldId, link);
    }

    private synchronized void ended(HostConnection link) {
      links.remove(link.host.id(), link);
      if (dependencies.values().removeIf(link::equals) && !closed) {
        peer.remote()
            .abort(new IOException("The connection to the host " + link.host.name() + " was lost"));
      }
    }

    synchronized void bind(StoredHost host, String sessionId, AttachMode mode) {
      Bound earlier = bound.get(sessionId);
      if (new Bound(host.id(), mode).equals(earlier)) {
        return;
      }
      if (earlier != null && !earlier.hostId().equals(host.id())) {
        release(sessionId);
      }
      bound.put(sessionId, new Bound(host.id(), mode));
      HostConnection link = links.get(host.id());
      if (link != null) {
        attach(link, sessionId, mode);
      } else if (host.live() && !closed) {
        var _ = replaceLink(host);
      }
    }

    synchronized void release(String sessionId) {
      dependencies.remove(sessionId);
      Optional.ofNullable(bound.remove(sessionId))
          .map(where -> links.get(where.hostId()))
          .ifPresent(link -> {
            var _ =
                link.send(connection ->
                    connection.call(EventOperations.DETACH, new SessionRef(sessionId)));
          });
    }

    synchronized List<StoredHost> hosts() {
      return links.values().stream().map(link -> link.host).toList();
    }

    synchronized void reconcile() {
      for (StoredHost host : hosts.known()) {
        if (!host.live()) {
          Optional.ofNullable(links.remove(host.id())).ifPresent(HostConnection::close);
        } else if (!closed
            && bound.values().stream().anyMatch(where -> where.hostId().equals(host.id()))) {
          var _ = linkTo(host);
        }
      }
    }

    synchronized void close() {
      closed = true;
      List.copyOf(links.values()).forEach(HostConnection::close);
    }

    @Override
    public void notification(RpcMessage.Notification notification) {
      byte[] message = RpcMessage.notification(notification.method(), notification.params());
      switch (notification.method()) {
        case AccessOperations.READY -> {}
        case ConnectionOperations.PRESENCE_CHANGED ->
            peer.tell(Json.text(notification.params(), "sessionId", ""), () -> message);
        default ->
            peer.run(() -> {
              if (peer.remote().hasCredit()) {
                peer.remote().send(message);
              } else if (!notification.method().equals(VoiceOperations.CAPTION)) {
                peer.remote()
                    .abort(
                        new IOException(
                            "The client is not keeping up with another host's notifications"));
              }
            });
      }
    }
  }
}
