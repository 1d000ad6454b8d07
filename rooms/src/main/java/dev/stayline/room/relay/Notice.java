package dev.stayline.room.relay;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.annotation.JsonTypeName;

/** What the relay tells one connection, as JSON. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
public sealed interface Notice {
  @JsonTypeName("challenge")
  record Challenge(String challenge) implements Notice {}

  /** {@code at} is the room's time, by which a publisher can set its receipts' dates. */
  @JsonTypeName("admitted")
  record Admitted(long member, String at) implements Notice {}

  /** The rest of a group is not passed on. */
  @JsonTypeName("dropped")
  record Dropped(String track, long group, String message) implements Notice {
    /** After so many in one visit, no more are told. */
    public static final int MAX_TOLD = 500;
  }

  /** The last notice: a refusal, or the end of a visit. */
  @JsonTypeName("ended")
  record Ended(String code, String message) implements Notice {}
}
