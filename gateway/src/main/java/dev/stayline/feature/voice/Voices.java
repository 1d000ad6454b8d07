package dev.stayline.feature.voice;

import dev.stayline.core.connection.Peer;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.ProviderHttp;
import dev.stayline.core.provider.Providers;
import dev.stayline.ground.capacity.Time;
import dev.stayline.ground.config.Limits;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.VoiceOperations.StartVoice;
import dev.stayline.protocol.operation.VoiceOperations.VoiceAnswer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Every call under way: at most one for each connection. Thread-safe. */
public final class Voices implements AutoCloseable {
  /** Counted until they are hung up, so that starting and cancelling in a loop is bounded too. */
  private static final int MAX_CALLS = 64;

  private static final long CLOSE_WITHIN_SECONDS = 2;

  /**
   * The connection that makes a call. A hand-off goes through the catalogue as that connection,
   * under all of its rules.
   */
  public interface Caller {
    Peer peer();

    /** Call it on the connection's thread. */
    <I extends Record, O extends Record> CompletableFuture<O> call(
        Operation<I, O> operation, I input, CompletableFuture<None> withdrawn);
  }

  private final Providers providers;
  private final ProviderHttp http;
  private final Time time;
  private final Limits limits;
  private final Map<Peer, VoiceCall> calls = new ConcurrentHashMap<>();
  private final Set<VoiceCall> notHungUp = ConcurrentHashMap.newKeySet();

  public Voices(Providers providers, ProviderHttp http, Time time, Limits limits) {
    this.providers = providers;
    this.http = http;
    this.time = time;
    this.limits = limits;
  }

  /**
   * Starts a call, on its connection's thread.
   *
   * @param sessionsOwn the provider of the session's agent, if it has one
   */
  public CompletableFuture<VoiceAnswer> start(
      StartVoice request,
      @Nullable String sessionsOwn,
      Caller caller,
      CompletableFuture<None> withdrawn) {
    Provider provider = choose(request.provider(), sessionsOwn);
    if (notHungUp.size() >= MAX_CALLS) {
      throw ErrorCode.QUEUE_FULL.because("The gateway has %d calls under way already", MAX_CALLS);
    }
    Peer peer = caller.peer();
    VoiceCall call = new VoiceCall(request, caller, provider, http, time, limits);
    Optional.ofNullable(calls.put(peer, call))
        .ifPresent(earlier -> earlier.end("replaced", "Another call has taken this one's place"));
    notHungUp.add(call);
    var _ = call.hungUp.thenRun(() -> notHungUp.remove(call));
    var _ = call.over().thenRun(() -> calls.remove(peer, call));
    var _ = withdrawn.thenRun(() -> call.end("ended", "The start of the call was cancelled"));
    call.start(request.offerSdp());
    return call.answer;
  }

  private Provider choose(@Nullable String named, @Nullable String sessionsOwn) {
    List<Provider> candidates = named != null ? List.of(providers.named(named)) : providers.all();
    return candidates.stream()
        .filter(provider -> provider.settings().voice() != null)
        .min(Comparator.comparing(provider -> !provider.name().equals(sessionsOwn)))
        .orElseThrow(() ->
            ErrorCode.NO_VOICE.because(
                "%s. One that has needs voice = \"realtime\" or \"live\" in its settings",
                candidates.size() == 1
                    ? "The provider '" + candidates.getFirst().name() + "' has no realtime voice"
                    : "There is no provider that has realtime voice"));
  }

  /** Call it on the connection's thread. */
  public void end(Peer peer, String voiceId) {
    Optional.ofNullable(calls.get(peer))
        .filter(call -> call.is(voiceId))
        .ifPresent(call -> call.end("ended", "The call has ended"));
  }

  /** A connection drives a session no more. */
  public void left(String sessionId, Peer peer) {
    endLater(peer, calls.get(peer), sessionId, "The call has ended, because its chat was left");
  }

  public void sessionEnded(String sessionId) {
    calls.forEach(
        (peer, call) -> endLater(peer, call, sessionId, "The call has ended with its session"));
  }

  private static void endLater(
      Peer peer, @Nullable VoiceCall call, String sessionId, String message) {
    if (call != null && call.isAbout(sessionId)) {
      peer.run(() -> call.end("left", message));
    }
  }

  /** Call it while the connections' threads still run. */
  @Override
  public void close() {
    calls.forEach((peer, call) -> peer.run(() -> call.end("stopping", "The gateway is stopping")));
    CompletableFuture.allOf(
            notHungUp.stream().map(call -> call.hungUp).toArray(CompletableFuture[]::new))
        .completeOnTimeout(null, CLOSE_WITHIN_SECONDS, TimeUnit.SECONDS)
        .join();
  }
}
