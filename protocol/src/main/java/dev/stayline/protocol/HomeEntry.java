package dev.stayline.protocol;

import java.util.Set;

/**
 * The files and folders of a {@link Home}. All of a home is private to the gateway. A session works
 * in a folder of its own in the entries that are {@link Trait#FOR_SESSIONS}, and its sandbox shows
 * it little else.
 */
public enum HomeEntry {
  /** Each session's attachments, and the built-in agent's context. */
  SESSIONS("sessions", Trait.FOR_SESSIONS, Trait.BACKED_UP),
  WORKTREES("worktrees", Trait.FOR_SESSIONS),

  FORMAT("format", Trait.BACKED_UP),
  CONFIGURATION("stayline.toml", Trait.BACKED_UP),
  SIGNING_KEY("signing.key", Trait.BACKED_UP),
  /** Verifies this gateway's transcripts. */
  PUBLIC_KEY("signing.pub", Trait.BACKED_UP),
  /** The public keys of all hosts that have shared this gateway's store. */
  HOST_KEYS("hosts.pub", Trait.BACKED_UP),
  /** Opens the secrets in the store. */
  SEALING_KEY("sealing.key", Trait.BACKED_UP),
  PUSH_KEY("push.key", Trait.BACKED_UP),
  CERTIFICATE("tls.pem", Trait.BACKED_UP),
  REMOTES("remotes.json", Trait.BACKED_UP),
  /** The git objects of each session's turns. */
  SNAPSHOTS("snapshots", Trait.BACKED_UP),

  /** Only in a home of format 1, until its next start moves the content into the store. */
  FORMAT_1_PROVIDERS("providers.json", Trait.BACKED_UP),
  FORMAT_1_PROFILES("profiles.json", Trait.BACKED_UP),

  /** For each worktree, its base, its port and how far it has been made or merged. */
  WORKTREE_RECORDS("worktree-records"),
  /** A backup takes this through SQLite, and not as a file. */
  DATABASE("stayline.db"),
  SEARCH_INDEX("search.db"),
  /** The latest commits, by which a store that has lost some is noticed. */
  COMMITS("commits"),
  /** It is there from a restore until the next start has dealt with that. */
  RESTORED("restored"),
  /** A link to each backup that was made or restored here, which agents must not read. */
  BACKUPS("backup-links"),

  HOST_IDENTITY("host.json"),
  HOST_CERTIFICATE("host.pem"),
  BRIDGE("bridge.json"),
  /** What agents on a provider are given in place of their user's settings. */
  AGENT_SETTINGS("agent-settings"),
  /** Agents' temporary folders and package caches, and the script that confines them. */
  SANDBOX("sandbox"),
  AGENT_DOOR("agent-door.json"),
  SPOOLS("spool"),
  /** Whose each terminal is, and the configuration of their tmux server. */
  TERMINALS("terminals"),
  /** The ports of previews, and who is signed in to each. */
  PREVIEWS("previews.json"),
  /** The choice of `stayline expose`. */
  EXPOSURE("exposure.json"),
  /** The agents that `stayline agents install` has installed. Agents may read it. */
  ADAPTERS("adapters"),
  UPLOADS("uploads"),
  LOGS("logs"),
  SCRATCH("tmp"),
  LOCK("lock"),
  ADDRESS("gateway.json");

  /** What sets an entry apart. */
  public enum Trait {
    FOR_SESSIONS,
    /** The rest belongs to running processes and to the machine, or is made again. */
    BACKED_UP
  }

  private final String fileName;

  @SuppressWarnings("ImmutableEnumChecker") // Set.of is unmodifiable.
  private final Set<Trait> traits;

  HomeEntry(String fileName, Trait... traits) {
    this.fileName = fileName;
    this.traits = Set.of(traits);
  }

  public String fileName() {
    return fileName;
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }
}
