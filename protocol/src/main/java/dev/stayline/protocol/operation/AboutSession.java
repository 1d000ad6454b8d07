package dev.stayline.protocol.operation;

/** The input of an operation on one existing session. */
public interface AboutSession {
  String sessionId();
}
