package dev.stayline.door;

import dev.stayline.core.access.Device;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.acp.AcpRoute;
import dev.stayline.door.bridge.BridgeDoor;
import dev.stayline.door.http.HttpContext;
import dev.stayline.door.http.HttpVersions;
import dev.stayline.door.http.PortAccess;
import dev.stayline.door.http.Site;
import dev.stayline.door.http.TokenlessConnections;
import dev.stayline.door.link.Dispatcher;
import dev.stayline.door.link.Framing;
import dev.stayline.door.link.Link;
import dev.stayline.door.link.Service;
import dev.stayline.door.link.StreamCarrier;
import dev.stayline.door.mcp.McpRoute;
import dev.stayline.door.moq.MediaDoor;
import dev.stayline.door.preview.PreviewDoor;
import dev.stayline.door.rpc.RpcService;
import dev.stayline.door.tls.Certificates;
import dev.stayline.feature.expose.Ports;
import dev.stayline.feature.model.ModelBridge;
import dev.stayline.feature.module.HostedModule;
import dev.stayline.feature.preview.Preview;
import dev.stayline.ground.capacity.ThreadHealth;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.ChannelGroupFuture;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The listening sockets, and the event loops that serve every connection. */
public final class Doors implements AutoCloseable {
  private static final WriteBufferWaterMark CREDIT =
      new WriteBufferWaterMark(128 * 1024, 512 * 1024);
  private static final long CLOSE_WITHIN_SECONDS = 2;

  private final Catalogue catalogue;
  private final AcpRoute acp;

  private final Limits limits;
  private final Executor parsers;
  private final BooleanSupplier stopping;
  private final Transport transport = Transport.best();
  private final EventLoopGroup loops =
      new MultiThreadIoEventLoopGroup(
          Math.min(Runtime.getRuntime().availableProcessors(), 8),
          new DefaultThreadFactory("door", true),
          transport.handlers());
  private final ChannelGroup listeners = new DefaultChannelGroup(loops.next());
  private final ChannelGroup connections = new DefaultChannelGroup(loops.next());

  private final ThreadHealth.Watched loopsAlive =
      ThreadHealth.watch(
          "door",
          () ->
              StreamSupport.stream(loops.spliterator(), false)
                  .noneMatch(EventExecutor::isShuttingDown));

  private @Nullable MediaDoor media;

  public Doors(
      Catalogue catalogue,
      Roster roster,
      Limits limits,
      Executor parsers,
      BooleanSupplier stopping) {
    this.catalogue = catalogue;
    this.acp = new AcpRoute(catalogue, roster, limits);

    this.limits = limits;
    this.parsers = parsers;
    this.stopping = stopping;
  }

  /** Serves {@code /moq} on the ports that are opened from now on. */
  public void serve(MediaDoor relay) {
    media = relay;
  }

  /** Opens the network doors on a port. */
  public Ports.Open listen(
      InetSocketAddress address, Site site, PortAccess access, @Nullable Certificates certificates)
      throws IOException {
    HttpContext shared =
        new HttpContext(
            catalogue,
            access,
            site,
            new TokenlessConnections(limits, site),
            this::doorAt,
            Map.of("/acp", acp, "/mcp", new McpRoute(catalogue, parsers)),
            media,
            limits,
            parsers,
            stopping);
    ChannelGroup own = new DefaultChannelGroup(loops.next(), true);
    Consumer<Channel> setUp =
        channel -> {
          own.add(channel);
          if (certificates != null) {
            channel.pipeline().addLast(certificates.newHandler());
          }
          channel.pipeline().addLast(new HttpVersions(channel, shared));
        };
    Channel listener = bind(transport.tcp(), address, setUp);
    return new Ports.Open(
        ((InetSocketAddress) listener.localAddress()).getPort(),
        () -> {
          listener.close().awaitUninterruptibly();
          // Whoever asked for this may be waiting on one of them for the answer.
          Runnable hangUp =
              () -> {
                var _ = own.close();
              };
          var _ = loops.schedule(hangUp, 1, TimeUnit.SECONDS);
        });
  }

  /** Opens a preview's own port. */
  public PreviewDoor listen(
      InetSocketAddress address, Preview preview, @Nullable Certificates certificates)
      throws IOException {
    PreviewDoor door = new PreviewDoor(preview, limits, certificates);
    return door.listeningOn(bind(transport.tcp(), address, door::install));
  }

  /** Opens the model bridge, on the loopback address alone. */
  public void listen(int port, ModelBridge bridge) throws IOException {
    bind(
        transport.tcp(),
        new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port),
        channel -> BridgeDoor.install(channel, bridge, limits));
  }

  /** Opens the native protocol on a Unix socket. Its folder's mode is all that guards it. */
  public void listen(Path socket) throws IOException {
    listen(socket, link -> new RpcService(link, Device.LOCAL, catalogue));
  }

  /** Opens a socket for a module's process. */
  public void listen(Path socket, HostedModule module) throws IOException {
    listen(socket, link -> new RpcService(link, module, catalogue));
  }

  private void listen(Path socket, Function<Link, Service> door) throws IOException {

    bind(
        transport.unix(),
        transport.addressOf(socket),
        channel -> {
          transport.allowHalfClosure(channel);
          channel.pipeline().addLast(new StreamCarrier(limits));
          new Dispatcher(channel, Framing.LINES, door, limits, parsers).install(stopping);
        });
    Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-------"));
  }

  private Channel bind(ServerBootstrap server, SocketAddress address, Consumer<Channel> setUp)
      throws IOException {
    ChannelFuture bound =
        server
            .group(loops)
            .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, CREDIT)
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    connections.add(channel);
                    setUp.accept(channel);
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!bound.isSuccess()) {
      throw new IOException(bound.cause().getMessage(), bound.cause());
    }
    listeners.add(bound.channel());
    return bound.channel();
  }

  private Function<Link, Service> doorAt(
      String path, Map<String, List<String>> query, Device device) {
    return switch (path) {
      case "/rpc" -> link -> new RpcService(link, device, catalogue).announcingReady();
      case "/acp" -> acp.serviceFor(query, device)::apply;
      default ->
          throw ErrorCode.NOT_FOUND.because(
              "There is nothing at this path. The routes are /rpc, /acp, /mcp, /moq, /metrics and /api/v1/OPERATION");
    };
  }

  @Override
  public void close() {
    loopsAlive.close();
    listeners.close().awaitUninterruptibly();
    ChannelGroupFuture closed = connections.newCloseFuture();
    connections.forEach(channel ->
        channel
            .pipeline()
            .fireUserEventTriggered(
                new Dispatcher.Close(new WebSocketCloseStatus(1001, "stopping"))));
    closed.awaitUninterruptibly(CLOSE_WITHIN_SECONDS, TimeUnit.SECONDS);
    loops.shutdownGracefully(0, CLOSE_WITHIN_SECONDS, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
