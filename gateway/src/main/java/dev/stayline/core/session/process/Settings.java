package dev.stayline.core.session.process;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.session.state.AgentProcess;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.ground.acp.AgentSetting;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData.SettingsChanged;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.SessionOperations.SessionSettings;
import dev.stayline.protocol.text.Excerpt;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The session's mode, model and other options, which hold across its processes. */
public final class Settings {

  private final SessionCheckpoint checkpoint;
  private final Ledger ledger;

  /** Who waits for each call to the agent. Not stored: after a restart nobody does. */
  private final Map<Long, Caller> callers = new HashMap<>();

  private record Caller(String by, CompletableFuture<SessionSettings> reply) {}

  public Settings(SessionCheckpoint checkpoint, Ledger ledger) {
    this.checkpoint = checkpoint;
    this.ledger = ledger;
  }

  /** Asks the agent or, if none is ready, notes the choice for the next one. */
  public CompletableFuture<SessionSettings> choose(String name, JsonNode value, String by) {
    AgentSetting target = find(name);
    if (!target.setting().accepts(value)) {
      throw ErrorCode.INVALID_PARAMS.because(
          "'%s' can be: %s",
          name,
          target.setting().value().isBoolean()
              ? "true, false"
              : target.setting().choices().stream()
                  .map(Setting.Choice::value)
                  .collect(joining(", ")));
    }
    AgentProcess process = checkpoint.process;
    if (process == null
        || process.stop != null
        || process.phase.compareTo(AgentProcess.Phase.CONFIGURING) < 0) {
      checkpoint.chosen.put(target.setting().id(), value);
      replace(withValue(target.setting().id(), value), by);
      return completedFuture(new SessionSettings(checkpoint.plainSettings()));
    }
    process.requireRoomForCall();
    Caller caller = new Caller(by, new CompletableFuture<>());
    callers.put(ask(target, value), caller);
    return caller.reply();
  }

  private AgentSetting find(String name) {
    return byId(name)
        .or(() ->
            checkpoint.settings.stream()
                .filter(known -> name.equals(known.setting().category()))
                .findFirst())
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "This agent has no setting '%s'. It has: %s",
                Excerpt.of(name, 64),
                checkpoint.settings.isEmpty()
                    ? "none"
                    : checkpoint.plainSettings().stream().map(Setting::id).collect(joining(", "))));
  }

  private Optional<AgentSetting> byId(String id) {
    return checkpoint.settings.stream()
        .filter(known -> known.setting().id().equals(id))
        .findFirst();
  }

  private long ask(AgentSetting target, JsonNode value) {
    return ledger.call(
        checkpoint.dialect().set(requireNonNull(checkpoint.agentSessionId), target, value),
        AgentProcess.Purpose.CONFIGURE,
        target.setting().id(),
        value);
  }

  /** Takes the settings that a new process starts with. One that names none keeps the old. */
  void opened(JsonNode result) {
    List<AgentSetting> offered = AgentSetting.allIn(result);
    if (!offered.isEmpty()) {
      replace(offered, null);
    }
  }

  /** Makes a profile's model the first choice, or says why that cannot be. */
  Optional<Failure> chooseWantedModel() {
    String wanted = checkpoint.wantedModel;
    Optional<Setting> model =
        checkpoint.plainSettings().stream()
            .filter(setting -> Setting.MODEL.equals(setting.category()))
            .findFirst();
    if (wanted == null) {
      return Optional.empty();
    }
    if (model.filter(setting -> setting.accepts(Json.tree(wanted))).isEmpty()) {
      return Optional.of(
          ErrorCode.INVALID_PARAMS
              .because(
                  "The model '%s' is not among this agent's: %s",
                  wanted,
                  model
                      .map(setting ->
                          setting.choices().stream()
                              .map(Setting.Choice::value)
                              .collect(joining(", ")))
                      .orElse("it lists none"))
              .failure());
    }
    checkpoint.chosen.putIfAbsent(model.orElseThrow().id(), Json.tree(wanted));
    checkpoint.wantedModel = null;
    return Optional.empty();
  }

  /**
   * Gives a new process one more of the user's choices, and says whether there was one. They go one
   * at a time, the model first, since a choice can decide which others there are.
   */
  boolean reapplyNext() {
    Set<String> tried = requireNonNull(checkpoint.process).settingsTried;
    Optional<AgentSetting> next =
        checkpoint.chosen.entrySet().stream()
            .filter(choice -> !tried.contains(choice.getKey()))
            .flatMap(choice -> offering(choice).stream())
            .min(Comparator.comparing(known -> !Setting.MODEL.equals(known.setting().category())));
    if (next.isPresent()) {
      String id = next.get().setting().id();
      tried.add(id);
      ask(next.get(), requireNonNull(checkpoint.chosen.get(id)));
      return true;
    }
    checkpoint.chosen.entrySet().stream()
        .filter(choice -> offering(choice).isEmpty())
        .forEach(choice ->
            ledger.notice(
                "You had set %s to %s, which the agent no longer offers.%s"
                    .formatted(
                        choice.getKey(),
                        choice.getValue().asString(),
                        byId(choice.getKey())
                            .map(now -> " It uses %s.".formatted(now.setting().value().asString()))
                            .orElse(""))));
    forgetWhatIsNotOffered();
    return false;
  }

  private Optional<AgentSetting> offering(Map.Entry<String, JsonNode> choice) {
    return byId(choice.getKey()).filter(known -> known.setting().accepts(choice.getValue()));
  }

  private void forgetWhatIsNotOffered() {
    checkpoint.chosen.entrySet().removeIf(choice -> offering(choice).isEmpty());
  }

  public void replied(long callId, AgentProcess.Call call, JsonNode result) {
    String id = requireNonNull(call.subject());
    JsonNode value = requireNonNull(call.value());
    Caller caller = callers.remove(callId);
    checkpoint.chosen.put(id, value);
    replace(
        result.path("configOptions").isEmpty()
            ? withValue(id, value)
            : AgentSetting.withOptions(checkpoint.settings, result.path("configOptions")),
        caller == null ? null : caller.by());
    if (caller != null) {
      if (requireNonNull(checkpoint.process).phase == AgentProcess.Phase.READY) {
        forgetWhatIsNotOffered();
      }
      caller.reply().complete(new SessionSettings(checkpoint.plainSettings()));
    }
  }

  public void refused(long callId, AgentProcess.Call call, Failure failure) {
    Caller caller = callers.remove(callId);
    if (caller != null) {
      caller.reply().completeExceptionally(new StaylineException(failure));
    } else {
      ledger.notice(
          "You had set %s to %s, which the agent now refuses: %s"
              .formatted(
                  requireNonNull(call.subject()),
                  requireNonNull(call.value()).asString(),
                  failure.message()));
    }
  }

  public void optionsReported(JsonNode configOptions) {
    reported(AgentSetting.withOptions(checkpoint.settings, configOptions));
  }

  public void modeReported(JsonNode modeId) {
    reported(
        checkpoint.settings.stream()
            .map(known ->
                Setting.MODE.equals(known.setting().category()) && known.setting().accepts(modeId)
                    ? known.withValue(modeId)
                    : known)
            .toList());
  }

  /** An agent that leaves a mode by itself is not put back into it when it next wakes. */
  private void reported(List<AgentSetting> settings) {
    replace(settings, null);
    if (requireNonNull(checkpoint.process).phase == AgentProcess.Phase.READY) {
      checkpoint
          .plainSettings()
          .forEach(setting -> checkpoint.chosen.replace(setting.id(), setting.value()));
    }
  }

  void processEnded() {
    callers
        .values()
        .forEach(caller ->
            caller
                .reply()
                .completeExceptionally(
                    ErrorCode.AGENT_EXITED.because(
                        "The agent ended before it had changed the setting; try again")));
    callers.clear();
  }

  private List<AgentSetting> withValue(String id, JsonNode value) {
    return checkpoint.settings.stream()
        .map(known -> known.setting().id().equals(id) ? known.withValue(value) : known)
        .toList();
  }

  private void replace(List<AgentSetting> settings, @Nullable String by) {
    if (!settings.equals(checkpoint.settings)) {
      checkpoint.settings = settings;
      ledger.add(new SettingsChanged(checkpoint.plainSettings()), by);
    }
  }
}
