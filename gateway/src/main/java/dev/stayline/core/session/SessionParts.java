package dev.stayline.core.session;

import dev.stayline.core.session.history.Contexts;
import dev.stayline.core.session.process.Admission;
import dev.stayline.core.session.process.Confinement;
import dev.stayline.core.session.process.Enforcement;
import dev.stayline.core.session.process.Extensions;
import dev.stayline.core.session.process.Launches;
import dev.stayline.core.session.process.Lifecycle;
import dev.stayline.core.session.process.RawProcess;
import dev.stayline.core.session.process.Settings;
import dev.stayline.core.session.process.Setup;
import dev.stayline.core.session.process.Timeouts;
import dev.stayline.core.session.state.Deadlines;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.core.session.task.ModelCalls;
import dev.stayline.core.session.task.Tasks;
import dev.stayline.core.session.turn.Changes;
import dev.stayline.core.session.turn.PromptQueue;
import dev.stayline.core.session.turn.Requests;
import dev.stayline.core.session.turn.Steering;
import dev.stayline.core.session.turn.Turns;
import dev.stayline.core.session.turn.VoidPrompts;
import dev.stayline.ground.store.StoredSession;
import org.jspecify.annotations.Nullable;

/** Wires up the parts of one {@link Session}. They share its checkpoint and its ledger. */
final class SessionParts {
  final SessionEnvironment environment;
  final Ledger ledger;
  final ModelCalls modelCalls;
  final Requests requests;
  final PromptQueue queue;
  final Changes changes;
  final Turns turns;
  final Settings settings;
  final Extensions extensions;
  final Enforcement enforcement;
  final Confinement confinement;
  final Lifecycle lifecycle;
  final Launches launches;
  final VoidPrompts voidPrompts;
  final AgentMessages messages;
  final RawProcess raw;
  final Deadlines deadlines;
  final Timeouts timeouts;
  final Setup setup;
  final Contexts contexts;
  final Rewinding rewinding;
  final Steering steering;
  final Handover handover;
  final Tasks tasks;
  final Admission admission;

  SessionParts(
      String id,
      SessionCheckpoint checkpoint,
      @Nullable StoredSession stored,
      SessionEnvironment environment) {
    this.environment = environment;
    ledger = new Ledger(id, checkpoint, stored, environment);
    modelCalls = new ModelCalls(checkpoint, ledger, environment);
    requests = new Requests(checkpoint, ledger, environment);
    queue = new PromptQueue(checkpoint, ledger, environment.limits());
    changes = new Changes(id, checkpoint, ledger, environment.folders(), environment.time());
    confinement = new Confinement(id, checkpoint, ledger, environment);
    contexts = new Contexts(id, checkpoint, ledger, environment.store());
    turns =
        new Turns(
            checkpoint,
            ledger,
            requests,
            changes,
            confinement,
            contexts,
            (name, content) -> environment.folders().saveAttachment(id, name, content),
            this::tasks);
    settings = new Settings(checkpoint, ledger);
    enforcement = new Enforcement(checkpoint, ledger, environment);
    lifecycle =
        new Lifecycle(
            checkpoint, ledger, settings, enforcement, confinement, contexts, environment);
    tasks = Tasks.of(checkpoint, ledger, turns, requests, lifecycle, environment);
    admission = new Admission(id, checkpoint, lifecycle, environment);
    steering = new Steering(checkpoint, ledger, queue, turns);
    handover = new Handover(checkpoint, ledger, lifecycle, contexts, environment);
    voidPrompts = new VoidPrompts(checkpoint, ledger, environment, queue, turns, lifecycle);
    extensions = new Extensions(checkpoint, ledger);
    setup = new Setup(id, checkpoint, ledger, lifecycle, environment.folders());
    messages =
        new AgentMessages(
            checkpoint,
            ledger,
            environment,
            lifecycle,
            turns,
            new TurnEndings(
                checkpoint, ledger, turns, lifecycle, enforcement, modelCalls, tasks.metering()),
            requests,
            settings,
            extensions,
            confinement,
            contexts,
            steering);
    raw = new RawProcess(checkpoint, ledger, lifecycle);
    deadlines = new Deadlines(checkpoint, environment.time(), environment.limits());
    timeouts = new Timeouts(checkpoint, deadlines, lifecycle, environment);
    launches = new Launches(id, checkpoint, enforcement, confinement, environment);
    rewinding = new Rewinding(checkpoint, ledger, lifecycle, contexts);
  }

  /** Turns and tasks need each other, so the turns get theirs late. */
  private Tasks tasks() {
    return tasks;
  }
}
