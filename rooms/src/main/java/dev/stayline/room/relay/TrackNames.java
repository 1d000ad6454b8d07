package dev.stayline.room.relay;

/** The broadcasts and tracks by which a participant and the relay talk. All else is media. */
public final class TrackNames {
  /** The relay's broadcast. */
  public static final String RELAY = ".relay";

  /** Its track of {@link Notice}s for this connection. */
  public static final String STATUS = "status";

  /** Its track of the record's lines about those who are present. */
  public static final String PRESENCE = "presence";

  /** A newcomer's broadcast. */
  public static final String JOIN = ".join";

  /** Its track, whose one object is the grant, a line feed and the proof. */
  public static final String PROOF = "proof";

  /** The track of a member's broadcast whose objects name its other tracks. */
  public static final String TRACKS = ".tracks";

  private TrackNames() {}

  /** Returns the one broadcast that a member may publish. */
  public static String of(long member) {
    return "member/" + member;
  }
}
