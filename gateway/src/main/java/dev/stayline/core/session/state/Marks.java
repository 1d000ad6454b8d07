package dev.stayline.core.session.state;

import dev.stayline.ground.store.Store;

/**
 * The events that are indexed beside submissions, so that they are found without reading a
 * session's history. No submission id has a slash. A stored format.
 */
public enum Marks {
  /** The start of a turn that its submission id does not lead to, as after the queue. */
  START("turn/"),
  /** The end of a turn whose prompt no agent was given. */
  UNSENT("unsent/"),
  /** A person's refusal, or their answer to a question. */
  DECISION("decision/"),
  STEERED("steered/"),
  FILES("files/"),
  CHANGES("changes/"),
  REWIND("rewind/");

  private final String prefix;

  Marks(String prefix) {
    this.prefix = prefix;
  }

  public String of(Object subject) {
    return prefix + subject;
  }

  public boolean has(Store.Mark mark) {
    return mark.id().startsWith(prefix);
  }

  public static String subjectOf(Store.Mark mark) {
    return mark.id().substring(mark.id().indexOf('/') + 1);
  }

  public static boolean mayLeadToTurn(Store.Mark mark) {
    return START.has(mark) || !mark.id().contains("/");
  }
}
