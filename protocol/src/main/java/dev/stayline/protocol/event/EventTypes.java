package dev.stayline.protocol.event;

import static java.util.Objects.requireNonNull;

import dev.stayline.protocol.event.EventData.AgentCalled;
import dev.stayline.protocol.event.EventData.AgentDiagnostic;
import dev.stayline.protocol.event.EventData.AgentExited;
import dev.stayline.protocol.event.EventData.AgentNotification;
import dev.stayline.protocol.event.EventData.AgentReady;
import dev.stayline.protocol.event.EventData.AgentUpdate;
import dev.stayline.protocol.event.EventData.ContextLost;
import dev.stayline.protocol.event.EventData.EventsLost;
import dev.stayline.protocol.event.EventData.ModelUsed;
import dev.stayline.protocol.event.EventData.PolicyChanged;
import dev.stayline.protocol.event.EventData.ProcessInput;
import dev.stayline.protocol.event.EventData.ProcessLaunched;
import dev.stayline.protocol.event.EventData.ProcessOutput;
import dev.stayline.protocol.event.EventData.ProcessReply;
import dev.stayline.protocol.event.EventData.ProcessStderr;
import dev.stayline.protocol.event.EventData.PromptEdited;
import dev.stayline.protocol.event.EventData.PromptQueued;
import dev.stayline.protocol.event.EventData.PromptRemoved;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.EventData.RequestResolved;
import dev.stayline.protocol.event.EventData.SessionCreated;
import dev.stayline.protocol.event.EventData.SessionRenamed;
import dev.stayline.protocol.event.EventData.SessionSigned;
import dev.stayline.protocol.event.EventData.SettingsChanged;
import dev.stayline.protocol.event.EventData.StateChanged;
import dev.stayline.protocol.event.EventData.TurnCancelling;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.event.EventData.TurnEnded;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.event.EventData.UnknownEvent;
import dev.stayline.protocol.event.EventData.WorkspaceReopened;
import dev.stayline.protocol.json.RawJson;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The name of each kind of event. */
public final class EventTypes {
  public static final String AGENT_UPDATE = "agent.update";
  public static final String EVENTS_LOST = "session.events-lost";

  private static final Map<String, Class<? extends EventData>> RECORDS =
      Map.ofEntries(
          Map.entry("session.created", SessionCreated.class),
          Map.entry("session.renamed", SessionRenamed.class),
          Map.entry("session.policy", PolicyChanged.class),
          Map.entry("session.signed", SessionSigned.class),
          Map.entry("session.state", StateChanged.class),
          Map.entry("session.settings", SettingsChanged.class),
          Map.entry("session.context-lost", ContextLost.class),
          Map.entry("session.notice", EventData.SessionNotice.class),
          Map.entry("session.paused", EventData.SessionPaused.class),
          Map.entry(EVENTS_LOST, EventsLost.class),
          Map.entry("prompt.queued", PromptQueued.class),
          Map.entry("prompt.edited", PromptEdited.class),
          Map.entry("prompt.removed", PromptRemoved.class),
          Map.entry("turn.started", TurnStarted.class),
          Map.entry("turn.cancelling", TurnCancelling.class),
          Map.entry("turn.steered", EventData.TurnSteered.class),
          Map.entry("turn.steer-refused", EventData.SteerRefused.class),
          Map.entry("turn.files", EventData.TurnFiles.class),
          Map.entry("turn.copied", EventData.TurnCopied.class),
          Map.entry("session.rewound", EventData.SessionRewound.class),
          Map.entry("session.forked", EventData.SessionForked.class),
          Map.entry("session.handed-over", EventData.HandedOver.class),
          Map.entry("session.handed-back", EventData.HandedBack.class),
          Map.entry("session.context", EventData.ContextGiven.class),
          Map.entry("turn.changes", TurnChanges.class),
          Map.entry("session.reopened", WorkspaceReopened.class),
          Map.entry("session.archived", EventData.SessionArchived.class),
          Map.entry("script.started", EventData.ScriptStarted.class),
          Map.entry("script.output", EventData.ScriptOutput.class),
          Map.entry("script.ended", EventData.ScriptEnded.class),
          Map.entry("git.action", EventData.GitAction.class),
          Map.entry("turn.ended", TurnEnded.class),
          Map.entry("request.opened", RequestOpened.class),
          Map.entry("request.resolved", RequestResolved.class),
          Map.entry("request.refused", EventData.RequestRefused.class),
          Map.entry("agent.ready", AgentReady.class),
          Map.entry(AGENT_UPDATE, AgentUpdate.class),
          Map.entry("agent.notification", AgentNotification.class),
          Map.entry("model.used", ModelUsed.class),
          Map.entry("agent.called", AgentCalled.class),
          Map.entry("agent.diagnostic", AgentDiagnostic.class),
          Map.entry("process.launched", ProcessLaunched.class),
          Map.entry("process.input", ProcessInput.class),
          Map.entry("process.output", ProcessOutput.class),
          Map.entry("process.reply", ProcessReply.class),
          Map.entry("process.stderr", ProcessStderr.class),
          Map.entry("agent.exited", AgentExited.class));

  private static final Map<Class<?>, String> NAMES =
      RECORDS.entrySet().stream().collect(Collectors.toMap(Map.Entry::getValue, Map.Entry::getKey));

  private EventTypes() {}

  public static Set<String> names() {
    return RECORDS.keySet();
  }

  public static String nameOf(EventData data) {
    return requireNonNull(NAMES.get(data.getClass()));
  }

  static EventData read(String type, RawJson data) {
    if (type.equals(AGENT_UPDATE)) {
      return new AgentUpdate(data);
    }
    Class<? extends EventData> record = RECORDS.get(type);
    return record == null ? new UnknownEvent(type) : data.as(record);
  }
}
