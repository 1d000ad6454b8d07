package dev.stayline.protocol.operation;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How an operation is offered to a model, as an MCP tool. Only its declaration changes it. */
public final class ToolOffer {
  /** Members of a session's details that would only fill a model's context. */
  static final String[] BULKY = {"commands", "head", "plan"};

  /** What a call does to what is there. */
  public enum Effect {
    READS,
    ADDS,
    CHANGES
  }

  private final Toolset toolset;
  private final Effect effect;
  private final Set<String> hidden = new HashSet<>();
  private @Nullable String text;
  private String remarks = "";
  private boolean idempotent;
  private boolean setsAgentsToWork;
  private @Nullable String idParameter;
  private Map<String, Integer> defaults = Map.of();

  private ToolOffer(Toolset toolset, Effect effect) {
    this.toolset = toolset;
    this.effect = effect;
  }

  static ToolOffer reading(Toolset toolset) {
    return new ToolOffer(toolset, Effect.READS).repeatable();
  }

  static ToolOffer adding(Toolset toolset) {
    return new ToolOffer(toolset, Effect.ADDS);
  }

  static ToolOffer changing(Toolset toolset) {
    return new ToolOffer(toolset, Effect.CHANGES);
  }

  /** Describes it in other words than the operation's summary. */
  ToolOffer saying(String description) {
    text = description;
    return this;
  }

  ToolOffer repeatable() {
    idempotent = true;
    return this;
  }

  ToolOffer settingAgentsToWork() {
    setsAgentsToWork = true;
    return this;
  }

  ToolOffer naming(String parameter) {
    idParameter = parameter;
    return this;
  }

  ToolOffer without(String... members) {
    hidden.addAll(List.of(members));
    return this;
  }

  ToolOffer byDefault(String parameter, int amount) {
    remarks += " Here `%s` is %d by default.".formatted(parameter, amount);
    defaults = Map.of(parameter, amount);
    return this;
  }

  /** No tool opens a workspace, so a folder is always named by its session. */
  ToolOffer inSession() {
    remarks += " `sessionId` names the session in whose folder it works.";
    return without("workspaceId");
  }

  public Toolset toolset() {
    return toolset;
  }

  public Effect effect() {
    return effect;
  }

  public String describe(Operation<?, ?> operation) {
    return (text == null ? operation.summary() : text) + remarks;
  }

  public boolean idempotent() {
    return idempotent;
  }

  /** Says whether a call can reach beyond the gateway. */
  public boolean setsAgentsToWork() {
    return setsAgentsToWork;
  }

  /** Names a parameter that is filled in if left out, which makes the call safe to repeat. */
  public Optional<String> idParameter() {
    return Optional.ofNullable(idParameter);
  }

  /** Returns members of the input and the result that a model has no use for, or must not give. */
  public Set<String> hidden() {
    return Set.copyOf(hidden);
  }

  /** Returns amounts that suit a model better than the operation's own. */
  public Map<String, Integer> defaults() {
    return defaults;
  }
}
