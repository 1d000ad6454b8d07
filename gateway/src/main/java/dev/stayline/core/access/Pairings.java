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
import dev.stayline.protocol.operation.AccessOperations.PairingProgress;
import dev.stayline.protocol.operation.AccessOperations.RedeemPairing;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.proof.Chain;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.time.Duration;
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

  /**
   * Before a hash, it marks the row that remembers a used code. Its maker is the device that it
   * became.
   */
  private static final String USED = "used:";

  /** How long a code that has ended is told from a mistyped one. */
  private static final Duration REMEMBERED = Duration.ofDays(7);

  private final Journal journal;
  private final Devices devices;
  private final Limits limits;
  private final WrongCodes guesses;
  private final SecureRandom random = new SecureRandom();
  private final Map<String, StoredPairing> known = new ConcurrentHashMap<>();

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
    store.pairings().forEach(pairing -> known.put(pairing.codeHash(), pairing));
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
    for (StoredPairing old : List.copyOf(known.values())) {
      if (old.expiresAt().plus(REMEMBERED).isBefore(devices.now())
          && known.remove(old.codeHash(), old)) {
        writes.add(new Write.DropPairing(old.codeHash()));
      }
    }
    return journal
        .write(new Write.Together(writes))
        .thenApply(_ -> {
          known.put(pairing.codeHash(), pairing);
          return new PairingCode(
              code,
              link.apply(code).text(),
              pairing.expiresAt().toString(),
              role,
              pairing.codeHash());
        });
  }

  /**
   * A right code always works, since behind a tunnel a stranger and the owner have one address.
   * Synchronized, so that guesses made at once are all counted.
   */
  public synchronized CompletableFuture<IssuedToken> redeem(RedeemPairing request, Device caller) {
    String hash = hashOf(request.code());
    StoredPairing pairing = known.get(hash);
    if (known.containsKey(USED + hash)) {
      throw used();
    }
    if (pairing == null) {
      guesses.missed(
          requireNonNullElse(caller.address(), InetAddress.getLoopbackAddress()), devices.now());
      throw ErrorCode.INVALID_CODE.because(
          "This gateway knows no such code. Check its %d letters and digits, or scan the QR code. `stayline pair` makes a new one",
          LETTERS);
    }
    if (!isUsable(pairing)) {
      throw ErrorCode.INVALID_CODE.because(
          "This code has expired. `stayline pair` makes a new one");
    }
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
                    new Write.UsePairing(hash),
                    new Write.AddPairing(usedBy(id, pairing)),
                    new Device(id, request.name(), pairing.role(), null, caller.address(), null)
                        .audit("device.paired", id, null, detail)))
        .thenApply(issued -> {
          known.put(USED + hash, usedBy(issued.deviceId(), pairing));
          known.remove(hash);
          return issued;
        })
        // The store decides between two who redeem at once.
        .exceptionallyCompose(failure ->
            failedFuture(failure.getCause() instanceof StoreException.Conflict ? used() : failure));
  }

  public int countMadeBy(Set<String> deviceIds) {
    return (int)
        known.values().stream()
            .filter(pairing -> isUsable(pairing) && deviceIds.contains(pairing.createdBy()))
            .count();
  }

  public PairingProgress progressOf(String pairingId) {
    StoredPairing use = known.get(USED + pairingId);
    StoredPairing pairing = known.get(pairingId);
    return use != null
        ? new PairingProgress(false, devices.nameOf(use.createdBy()))
        : new PairingProgress(pairing != null && isUsable(pairing), null);
  }

  private static StoredPairing usedBy(String deviceId, StoredPairing pairing) {
    return new StoredPairing(
        USED + pairing.codeHash(), pairing.role(), deviceId, pairing.expiresAt());
  }

  private static StaylineException used() {
    return ErrorCode.INVALID_CODE.because(
        "This code has been used. If that was not you, look at `stayline devices`. `stayline pair` makes a new one");
  }

  private boolean isUsable(StoredPairing pairing) {
    return !pairing.codeHash().startsWith(USED)
        && devices.now().isBefore(pairing.expiresAt())
        && devices.isActive(pairing.createdBy());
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
