package dev.stayline.core.access;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static java.util.stream.Collectors.joining;

import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.store.Journal;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.StoredPairing;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.AccessOperations.PairingCode;
import dev.stayline.protocol.operation.AccessOperations.RedeemPairing;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.proof.Chain;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Single-use codes of 80 random bits, each of which becomes one device. Thread-safe, and nothing
 * here blocks after construction.
 */
public final class Pairings {
  private static final String ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
  private static final int LETTERS = 16;

  private final Journal journal;
  private final Devices devices;
  private final Limits limits;
  private final WrongCodes guesses;
  private final SecureRandom random = new SecureRandom();
  private final Map<String, StoredPairing> unused = new ConcurrentHashMap<>();

  public Pairings(Store store, Journal journal, Devices devices, Limits limits) {
    this.journal = journal;
    this.devices = devices;
    this.limits = limits;
    this.guesses = new WrongCodes(limits.amount(Limit.WRONG_CODES));
    learn(store);
  }

  /**
   * Loads the codes that other hosts have made. One that another host has used fails at its commit.
   * Blocks.
   */
  public void learn(Store store) {
    store.pairings().forEach(pairing -> unused.put(pairing.codeHash(), pairing));
  }

  public CompletableFuture<PairingCode> create(
      Role role, Device by, Function<String, AccessLink> link) {
    String code =
        random
            .ints(LETTERS, 0, ALPHABET.length())
            .mapToObj(i -> ALPHABET.substring(i, i + 1))
            .collect(joining())
            .replaceAll("(.{4})(?!$)", "$1-");
    StoredPairing pairing =
        new StoredPairing(
            hashOf(code),
            role,
            by.id(),
            devices.now().plusMillis(limits.millis(Limit.PAIR_WITHIN)));
    List<Write> writes =
        new ArrayList<>(
            List.of(
                new Write.AddPairing(pairing),
                by.audit("pairing.created", null, null, "for the role " + role)));
    for (StoredPairing old : List.copyOf(unused.values())) {
      if (!isUsable(old) && unused.remove(old.codeHash(), old)) {
        writes.add(new Write.DropPairing(old.codeHash()));
      }
    }
    return journal
        .write(new Write.Together(writes))
        .thenApply(_ -> {
          unused.put(pairing.codeHash(), pairing);
          return new PairingCode(
              code, link.apply(code).text(), pairing.expiresAt().toString(), role);
        });
  }

  /** Synchronized, so that guesses made at once are all counted. */
  public synchronized CompletableFuture<IssuedToken> redeem(RedeemPairing request, Device caller) {
    InetAddress from = requireNonNullElse(caller.address(), InetAddress.getLoopbackAddress());
    guesses.requireAllowed(from, devices.now());
    StoredPairing pairing = unused.get(hashOf(request.code()));
    if (pairing == null || !isUsable(pairing)) {
      guesses.missed(from, devices.now());
      throw invalid();
    }
    unused.remove(pairing.codeHash());
    String kind = requireNonNullElse(request.kind(), "other");
    String detail =
        "%s (%s), as %s, with a code from %s"
            .formatted(request.name(), kind, pairing.role(), devices.nameOf(pairing.createdBy()));
    return new TokenIssuer(devices)
        .issue(
            new TokenIssuer.NewDevice(
                request.name(), kind, pairing.role(), pairing.createdBy(), null, null),
            id ->
                List.of(
                    new Write.UsePairing(pairing.codeHash()),
                    new Device(id, request.name(), pairing.role(), null, caller.address(), null)
                        .audit("device.paired", id, null, detail)))
        .exceptionallyCompose(failure -> {
          if (failure.getCause() instanceof StoreException.Conflict) {
            return failedFuture(invalid());
          }
          unused.put(pairing.codeHash(), pairing);
          return failedFuture(failure);
        });
  }

  public int countMadeBy(Set<String> deviceIds) {
    return (int)
        unused.values().stream()
            .filter(pairing -> isUsable(pairing) && deviceIds.contains(pairing.createdBy()))
            .count();
  }

  private static StaylineException invalid() {
    return ErrorCode.INVALID_CODE.because(
        "This code is wrong, has been used or has expired. `stayline pair` makes a new one");
  }

  private boolean isUsable(StoredPairing pairing) {
    return devices.now().isBefore(pairing.expiresAt()) && devices.isActive(pairing.createdBy());
  }

  /** A typed code may differ in case, spacing, and the letters that look like digits. */
  private static String hashOf(String code) {
    return Chain.hash(
        code.toUpperCase(Locale.ROOT)
            .replaceAll("[\\s-]", "")
            .replace('O', '0')
            .replaceAll("[IL]", "1"));
  }
}
