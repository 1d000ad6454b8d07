package dev.stayline.client;

import java.nio.file.AccessDeniedException;
import dev.stayline.protocol.ErrorCode;
import java.nio.file.Files;
import dev.stayline.protocol.Home;
import java.io.IOException;
import tools.jackson.core.JacksonException;
import dev.stayline.protocol.json.Json;
import java.nio.channels.SocketChannel;
import java.net.UnixDomainSocketAddress;
/** Finds the Unix socket of the gateway that runs on a home. */
public final class LocalSocket {
  private LocalSocket() {}

  /** Connects, or throws {@code unreachable}. */
  public static SocketChannel connect(Home home) {
    try {
      Home.Address address = Json.MAPPER.readValue(Files.readAllBytes(home.addressFile()), Home.Address.class);
      return SocketChannel.open(UnixDomainSocketAddress.of(address.socket()));
    } catch (AccessDeniedException e) {
      throw ErrorCode.UNREACHABLE.because("%s belongs to another user", home.folder());
    } catch (IOException | JacksonException e) {
      throw ErrorCode.UNREACHABLE.because("No gateway is running on %s. Start one with `stayline serve`", home.folder());
    }
  }
}
