package dev.stayline.feature.voice;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.stayline.core.Core;
import dev.stayline.core.OutboundHttp;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.connection.Peer;
import dev.stayline.core.provider.Provider;
import dev.stayline.ground.config.Limit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations.VoiceApi;
import dev.stayline.protocol.operation.VoiceOperations;
import dev.stayline.protocol.operation.VoiceOperations.Caption;
import dev.stayline.protocol.operation.VoiceOperations.Speaker;
import dev.stayline.protocol.operation.VoiceOperations.StartVoice;
import dev.stayline.protocol.operation.VoiceOperations.VoiceAnswer;
import dev.stayline.protocol.operation.VoiceOperations.VoiceEnded;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * One call, from its start to the hang-up. It belongs to the thread of the connection that made it.
 */
final class VoiceCall implements VoiceProtocol.CallEvents {
  private static final int CAPTION_CHARS = 300;

  final CompletableFuture<VoiceAnswer> answer = new CompletableFuture<>();

  /** Completes when the provider has been told of the end, or never had a call. */
  final CompletableFuture<None> hungUp = new CompletableFuture<>();

  final CompletableFuture<None> ended = new CompletableFuture<>();
  final String voiceId;
  final String sessionId;
  private final Peer peer;
  private final Core core;
  private final VoiceProtocol protocol;
  private final Signalling signalling;
  private final Sideband sideband;
  private final VoiceTasks tasks;

  private final Set<Future<?>> timers = Collections.newSetFromMap(new IdentityHashMap<>());
  private @Nullable Caption caption;

  VoiceCall(Core core, StartVoice request, Call caller, Provider provider, OutboundHttp http) {
    this.voiceId = request.voiceId();
    this.sessionId = request.sessionId();
    this.peer = caller.connection().peer();
    this.core = core;
    protocol =
        provider.settings().voice() == VoiceApi.LIVE
            ? new LiveProtocol(this)
            : new RealtimeProtocol(this);
    signalling = new Signalling(http, provider, protocol);
    sideband = new Sideband(peer::run, this::received, this::closed);
    tasks =
        new VoiceTasks(
            core.catalogue(),
            sessionId,
            new Call(caller.device(), caller.connection(), ended),
            protocol);
  }

  void start(String offerSdp) {
    CompletableFuture<VoiceProtocol.Created> created =
        completedFuture(offerSdp).thenCompose(signalling::create);
    // A start that is given up still waits for the call's id, without which it could not be hung
    // up.
    var _ =
        created
            .thenCombine(ended, (call, _) -> call)
            .thenCompose(signalling::hangUp)
            .whenComplete((_, _) -> hungUp.complete(None.NONE));
    var _ =
        created
            .thenCompose(call ->
                ended.isDone() || call.answerSdp().isBlank()
                    ? failedFuture(
                        ErrorCode.PROVIDER_FAILED.because("The provider's answer has no SDP"))
                    : signalling
                        .attach(call, sideband)
                        .thenApply(_ -> new VoiceAnswer(call.answerSdp())))
            .whenCompleteAsync(
                (connected, failure) -> {
                  if (failure != null) {
                    answer.completeExceptionally(failure);
                    end("provider", "The call could not be started");
                  } else if (answer.complete(connected)) {
                    heartbeat();
                  }
                },
                peer::run);
    long patience = core.limits().millis(Limit.VOICE_START_WITHIN);
    later(
        () -> {
          if (answer.completeExceptionally(
              ErrorCode.TIMEOUT.because(
                  "The provider has not set the call up within %d ms (the limit voice_start_within)",
                  patience))) {
            end("provider", "The call could not be started");
          }
        },
        patience);
    later(
        () -> end("time-limit", "The call has reached its time limit (voice_call)"),
        core.limits().millis(Limit.VOICE_CALL));
  }

  private void heartbeat() {
    later(
        () -> {
          sideband.heartbeat(core.limits().millis(Limit.DROP_SILENT_AFTER));
          heartbeat();
        },
        core.limits().millis(Limit.HEARTBEAT_EVERY));
  }

  /**
   * The first reason stands. A caller that has no answer yet gets a failure in place of the
   * notification.
   */
  void end(String reason, String message) {
    if (!ended.complete(None.NONE)) {
      return;
    }
    timers.forEach(timer -> timer.cancel(false));
    sideband.close();
    answer.completeExceptionally(
        (reason.equals("provider") ? ErrorCode.PROVIDER_FAILED : ErrorCode.CANCELLED)
            .because("%s", message));
    if (!answer.isCompletedExceptionally()) {
      peer.remote()
          .send(
              RpcMessage.notification(
                  VoiceOperations.ENDED, new VoiceEnded(voiceId, reason, message)));
    }
  }

  private void received(JsonNode event) {
    if (!ended.isDone()) {
      protocol.received(event);
    }
  }

  @Override
  public void send(JsonNode event) {
    sideband.send(event);
  }

  @Override
  public void caption(Speaker speaker, String more) {
    String text = (caption != null && caption.speaker() == speaker ? caption.text() : "") + more;
    if (!text.isBlank()) {
      Caption latest = new Caption(voiceId, speaker, Excerpt.end(text, CAPTION_CHARS));
      caption = latest;
      peer.tell(
          "caption " + speaker, () -> RpcMessage.notification(VoiceOperations.CAPTION, latest));
    }
  }

  @Override
  public void handOff(String id, String task) {
    tasks.take(id, task);
  }

  @Override
  public void closed(String why) {
    end("provider", why);
  }

  @Override
  public void later(Runnable task, long millis) {
    timers.removeIf(Future::isDone);
    timers.add(
        core.time()
            .schedule(
                () ->
                    peer.run(() -> {
                      if (!ended.isDone()) {
                        task.run();
                      }
                    }),
                millis));
  }
}
