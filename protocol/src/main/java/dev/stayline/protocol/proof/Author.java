package dev.stayline.protocol.proof;

/** A device that has acted in a session, under the name that it was paired with. */
public record Author(String deviceId, String name) {}
