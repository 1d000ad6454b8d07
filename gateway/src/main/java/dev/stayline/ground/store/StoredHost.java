package dev.stayline.ground.store;

/**
 * One gateway of those that share a store.
 *
 * @param publicKey what it signs with, in hexadecimal
 * @param url where other hosts reach it; the certificate there has this {@code fingerprint}
 * @param live whether its lease holds, by the database's clock
 * @param processes how many of its sessions have a process
 * @param busy how many of those are starting or in a turn
 */
public record StoredHost(
    String id,
    String name,
    String publicKey,
    String version,
    String url,
    String fingerprint,
    boolean live,
    boolean draining,
    boolean keepsRooms,
    int processes,
    int busy) {
  /** It was drained, and then stopped, so nobody misses it. */
  public boolean isRetired() {
    return draining && !live;
  }
}
