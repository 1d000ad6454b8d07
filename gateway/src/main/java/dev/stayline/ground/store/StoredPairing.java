package dev.stayline.ground.store;

import dev.stayline.protocol.Role;
import java.time.Instant;

/** A pairing code, or the mark of one that has been used. Only its SHA-256 is kept. */
public record StoredPairing(String codeHash, Role role, String createdBy, Instant expiresAt) {}
