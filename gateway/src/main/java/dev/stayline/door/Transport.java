package dev.stayline.door;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerDomainSocketChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;

/** The system's sockets: Linux's, macOS's, or Java's own where neither native library loads. */
enum Transport {
  EPOLL,
  KQUEUE,
  NIO;

  static Transport best() {
    return Epoll.isAvailable() ? EPOLL : KQueue.isAvailable() ? KQUEUE : NIO;
  }

  IoHandlerFactory handlers() {
    return switch (this) {
      case EPOLL -> EpollIoHandler.newFactory();
      case KQUEUE -> KQueueIoHandler.newFactory();
      case NIO -> NioIoHandler.newFactory();
    };
  }

  ServerBootstrap tcp() {
    return new ServerBootstrap()
        .channel(
            switch (this) {
              case EPOLL -> EpollServerSocketChannel.class;
              case KQUEUE -> KQueueServerSocketChannel.class;
              case NIO -> NioServerSocketChannel.class;
            })
        .option(ChannelOption.SO_REUSEADDR, true);
  }

  ServerBootstrap unix() {
    return new ServerBootstrap()
        .channel(
            switch (this) {
              case EPOLL -> EpollServerDomainSocketChannel.class;
              case KQUEUE -> KQueueServerDomainSocketChannel.class;
              case NIO -> NioServerDomainSocketChannel.class;
            });
  }

  /** Lets a new connection to a Unix socket be answered after its input has ended. */
  void allowHalfClosure(Channel connection) {
    if (this == NIO) {
      NioHalfClosure.install(connection);
    } else {
      connection.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
    }
  }

  SocketAddress addressOf(Path socket) {
    return this == NIO
        ? UnixDomainSocketAddress.of(socket)
        : new DomainSocketAddress(socket.toString());
  }
}
