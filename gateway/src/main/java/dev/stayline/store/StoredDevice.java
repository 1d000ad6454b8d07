package dev.stayline.store;

import dev.stayline.protocol.Role;

/** A device. Of its token, only the SHA-256 is kept. */
public record StoredDevice(String id, String name, Role role, String tokenHash, String createdAt) {}
