package dev.stayline.protocol.event;

/** An event that changes what the agent knows, or which agent it is, and says so in a sentence. */
public interface Milestone {
  String message();
}
