package dev.stayline.access;

import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Chain;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.store.Journal;
import dev.stayline.store.Store;
import dev.stayline.store.StoredDevice;
import dev.stayline.store.Write;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Issues tokens and recognises them. A token is 256 random bits, so a plain hash protects it. */
public final class Devices {
  private final Journal journal;
  private final SecureRandom random = new SecureRandom();
  private final Map<String, Device> byTokenHash = new ConcurrentHashMap<>();

  public Devices(Store store, Journal journal) {
    this.journal = journal;
    store.devices().forEach(this::admit);
  }

  public CompletableFuture<IssuedToken> issue(String name, Role role) {
    byte[] secret = new byte[32];
    random.nextBytes(secret);
    String token = "stl_" + Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
    StoredDevice device =
        new StoredDevice(Ids.next(), name, role, Chain.hash(token), Instant.now().toString());
    return journal
        .write(new Write.AddDevice(device))
        .thenApply(_ -> {
          admit(device);
          return new IssuedToken(device.id(), name, role, token);
        });
  }

  /** Never blocks. */
  public Optional<Device> authenticate(String token) {
    return Optional.ofNullable(byTokenHash.get(Chain.hash(token)));
  }

  private void admit(StoredDevice stored) {
    byTokenHash.put(stored.tokenHash(), new Device(stored.id(), stored.name(), stored.role()));
  }
}
