package dev.stayline.core.policy;

import dev.stayline.protocol.Rule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the rules say of a request.
 *
 * @param rule the rule that allows or denies it, if one does
 * @param needsPerson whether a rule wants a person asked, or a denial can be neither applied nor
 *     ruled out. If not, and with no rule, the agent's own mode decides whether to ask
 * @param parts the decision on each command of a compound one
 */
public record Decision(
    Rule.@Nullable PlacedRule rule, boolean needsPerson, String reason, List<Part> parts) {
  static final Decision NO_RULE = none("No rule covers it");

  /** {@code harmless} is a change of folder that needs no rule. */
  public record Part(String command, Decision decision, boolean harmless) {
    public boolean passes() {
      return harmless || decision.allows();
    }
  }

  static Decision none(String reason) {
    return new Decision(null, false, reason, List.of());
  }

  static Decision ask(String reason) {
    return new Decision(null, true, reason, List.of());
  }

  public boolean allows() {
    return rule != null && !rule.rule().restricts();
  }

  public boolean denies() {
    return rule != null && rule.rule().restricts();
  }

  boolean restricts() {
    return needsPerson || denies();
  }

  Decision with(List<Part> itsParts) {
    return new Decision(rule, needsPerson, reason, itsParts);
  }
}
