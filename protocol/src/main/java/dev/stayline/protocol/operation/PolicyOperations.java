package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.operation.Operation.RunsOn;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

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

  public static final Operation<TestRules, RuleVerdict> TEST =
      new Operation<>(
              "policy.test",
              Role.DRIVER,
              TestRules.class,
              RuleVerdict.class,
              "Says what the rules would do with a `command`, or with a call of a `kind` on a `path`, and why: in a session, or else in `cwd`. It runs nothing.")
          .openTo(Guests.NONE)
          .about(TestRules::sessionId)
          .withoutControl();

  public static final Operation<RequestRef, RuleOffer> OFFER =
      new Operation<>(
              "policy.offer",
              Role.DRIVER,
              RequestRef.class,
              RuleOffer.class,
              "Proposes the rules that would allow an open request and its like. There are none if no rule could.")
          .openTo(Guests.NONE)
          .withoutControl();

  public static final Operation<AllowByRule, None> REMEMBER =
      new Operation<>(
              "policy.remember",
              Role.DRIVER,
              AllowByRule.class,
              None.class,
              "Allows an open request, and adds allow `rules` for this `session` or, as an owner, for its `repository` or `everywhere`.")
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

  public record TestRules(
      @Nullable String command,
      @Nullable String kind,
      @Nullable String path,
      @Nullable String sessionId,
      @Nullable String cwd) {
    public TestRules {
      if ((command == null || command.isBlank()) == (path == null)) {
        throw ErrorCode.INVALID_PARAMS.because("Give either a 'command' or a 'path'");
      }
      if (kind != null && !Rule.KINDS.contains(kind)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'kind' is one of %s", String.join(", ", Rule.KINDS));
      }
    }
  }

  /**
   * What would happen.
   *
   * @param action absent if no rule decides, and so the agent's own mode says whether a person is
   *     asked
   * @param parts the same for each command of a compound one
   */
  public record RuleVerdict(Rule.@Nullable Action action, String reason, List<PartVerdict> parts) {}

  public record PartVerdict(String command, Rule.@Nullable Action action, String reason) {}

  public record RequestRef(String sessionId, String requestId) implements AboutSession {}

  /** It has no {@code repository} if the session works in none. */
  public record RuleOffer(List<Rule> rules, @Nullable String repository) {}

  /** Where a remembered answer holds. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum Reach {
    SESSION,
    REPOSITORY,
    EVERYWHERE
  }

  public record AllowByRule(String sessionId, String requestId, Reach reach, List<Rule> rules)
      implements AboutSession {
    public AllowByRule {
      checkCount(rules);
      if (rules.isEmpty() || rules.stream().anyMatch(Rule::restricts)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "'rules' are one or more allow rules, as from policy.offer");
      }
    }
  }

  public static void checkCount(List<Rule> rules) {
    if (rules.size() > MAX_RULES) {
      throw ErrorCode.INVALID_PARAMS.because("A list has at most %d rules", MAX_RULES);
    }
  }
}
