package dev.stayline.feature.preview;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.Core;
import dev.stayline.core.access.AgentPort;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.connection.Pipe;
import dev.stayline.feature.preview.PreviewOperations.ConnectPort;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.proof.Chain;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One port of a session, behind a port of the gateway's that is its origin. Thread-safe. */
public final class Preview {
  public static final String TICKET_PATH = "/.stayline/enter/";

  private static final Duration TICKET_LASTS = Duration.ofMinutes(5);
  private static final int MAX_SIGN_INS = 64;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** A browser's right to it, which comes from a device. A stored format, as is the next. */
  record SignIn(String secretHash, String deviceId, Role role, @Nullable String linkTo) {
    Device device() {
      return new Device(deviceId, deviceId, role, linkTo, null, null);
    }
  }

  record Kept(
      String sessionId,
      int port,
      int doorPort,
      String key,
      long openedMillis,
      List<SignIn> signIns) {}

  private record Ticket(String hash, String secret, Instant expires) {}

  private final Core core;

  // Guarded by this.
  private final List<Ticket> tickets = new ArrayList<>();
  private Kept kept;

  Preview(Core core, Kept kept) {
    this.core = core;
    this.kept = kept;
  }

  synchronized Kept kept() {
    return kept;
  }

  /** The session's port, as opposed to {@link #doorPort}. */
  public int port() {
    return kept().port();
  }

  public int doorPort() {
    return kept().doorPort();
  }

  /** Returns a ticket. Its sign-in is to be stored before anybody is given that. */
  synchronized String admit(Device device) {
    String ticket = newSecret();
    String secret = newSecret();
    tickets.add(new Ticket(Chain.hash(ticket), secret, Instant.now().plus(TICKET_LASTS)));
    if (tickets.size() > MAX_SIGN_INS) {
      tickets.removeFirst();
    }
    List<SignIn> signIns =
        Stream.concat(
                Stream.of(
                    new SignIn(Chain.hash(secret), device.id(), device.role(), device.sessionId())),
                kept.signIns().stream())
            .limit(MAX_SIGN_INS)
            .toList();
    kept =
        new Kept(
            kept.sessionId(),
            kept.port(),
            kept.doorPort(),
            kept.key(),
            System.currentTimeMillis(),
            signIns);
    return ticket;
  }

  static String newSecret() {
    byte[] bytes = new byte[24];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  /** Gives a cookie for its ticket, once. It is good only with the same {@code holder}. */
  public synchronized Optional<String> redeem(String ticket, String holder) {
    String hash = Chain.hash(ticket);
    Optional<Ticket> found = tickets.stream().filter(each -> each.hash().equals(hash)).findFirst();
    found.ifPresent(tickets::remove);
    return found
        .filter(each -> each.expires().isAfter(Instant.now()))
        .map(each -> cookieOf(each.secret(), holder));
  }

  private String cookieOf(String secret, String holder) {
    return secret + "." + AgentPort.proof(kept().key(), secret + "/" + holder);
  }

  public Optional<Device> deviceOf(String cookie, String holder) {
    String secret = cookie.replaceFirst("\\..*", "");
    if (!MessageDigest.isEqual(cookie.getBytes(UTF_8), cookieOf(secret, holder).getBytes(UTF_8))) {
      return Optional.empty();
    }
    String hash = Chain.hash(secret);
    return kept().signIns().stream()
        .filter(each -> each.secretHash().equals(hash) && core.devices().isActive(each.deviceId()))
        .findFirst()
        .map(SignIn::device);
  }

  /** Joins a pipe to the server, on whichever host that is. */
  public CompletableFuture<None> connect(Device device, Pipe pipe) {
    Kept now = kept();
    return core.catalogue()
        .call(
            PreviewOperations.CONNECT,
            () -> new ConnectPort(now.sessionId(), now.port(), 1),
            new Call(device, null, new CompletableFuture<>(), new CompletableFuture<>(), pipe));
  }
}
