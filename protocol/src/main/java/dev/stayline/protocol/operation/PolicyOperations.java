package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Operations on the rules that answer agents' permission requests. */
@OperationGroup.Listed(as = "policy")
public final class PolicyOperations implements OperationGroup {
  public static final Operation<None, RuleList> GET =
      new Operation<>(
          "policy.get",
          Role.OBSERVER,
          None.class,
          RuleList.class,
          "Lists the rules for all sessions: those of the configuration, then those set with `policy.set`.");

  public static final Operation<SetRules, None> SET =
      new Operation<>(
          "policy.set",
          Role.OWNER,
          SetRules.class,
          None.class,
          "Replaces the gateway's own rules, which follow those of the configuration. With `expected`, only if those are still the rules.");

  public static final Operation<SessionRef, RuleList> GET_FOR_SESSION =
      new Operation<>(
              "session.policy.get",
              Role.OBSERVER,
              SessionRef.class,
              RuleList.class,
              "Lists one session's own rules.")
          .on(RunsOn.ANY_HOST);

  public static final Operation<SetSessionRules, None> SET_FOR_SESSION =
      new Operation<>(
              "session.policy.set",
              Role.DRIVER,
              SetSessionRules.class,
              None.class,
              "Replaces one session's rules. They come first, but cannot lift a denial for all sessions. With `expected`, only if those are still the rules.")
          .openTo(Guests.NONE);

  /** In one list that a client sets, or that a profile gives to its sessions. */
  public static final int MAX_RULES = 200;

  private PolicyOperations() {}

  /** {@code gaps} says, a sentence for each, where the deny and ask rules do not hold. */
  public record RuleList(List<Rule.PlacedRule> rules, List<String> gaps) {}

  public record SetRules(List<Rule> rules, @Nullable List<Rule> expected) {
    public SetRules {
      checkCount(rules);
    }
  }

  public record SetSessionRules(String sessionId, List<Rule> rules, @Nullable List<Rule> expected)
      implements AboutSession {
    public SetSessionRules {
      checkCount(rules);
    }
  }

  public static void checkCount(List<Rule> rules) {
    if (rules.size() > MAX_RULES) {
      throw ErrorCode.INVALID_PARAMS.because("A list has at most %d rules", MAX_RULES);
    }
  }
}
