package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import tools.jackson.core.JacksonException;

/** Finds the Unix socket of the gateway that runs on a home. */
public final class LocalSocket {
  private LocalSocket() {}

  /** Connects, or throws {@code unreachable}. */
  public static SocketChannel connect(Home home) {
    try {
      Home.Address address =
          Json.MAPPER.readValue(Files.readAllBytes(home.addressFile()), Home.Address.class);
      return SocketChannel.open(UnixDomainSocketAddress.of(address.socket()));
    } catch (AccessDeniedException e) {
      throw ErrorCode.UNREACHABLE.because("%s belongs to another user", home.folder());
    } catch (IOException | JacksonException e) {
      throw ErrorCode.UNREACHABLE.because(
          "No gateway is running on %s. Start one with `stayline serve`", home.folder());
    }
  }
}
