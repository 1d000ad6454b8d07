package dev.stayline.feature.voice;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.OutboundHttp;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.connection.Peer;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.Providers;
import dev.stayline.ground.capacity.Futures;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.VoiceOperations;
import dev.stayline.protocol.operation.VoiceOperations.EndVoice;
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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Voice calls: at most one for each connection. Thread-safe. */
public final class VoiceCalls implements AutoCloseable {
  public static final Declarations DECLARATIONS = Declarations.of(VoiceOperations.class);

  /** Counted until they are hung up, so that starting and cancelling in a loop is bounded too. */
  private static final int MAX_CALLS = 64;

  private static final long CLOSE_WITHIN_SECONDS = 2;

  private final Core core;
  private final OutboundHttp http;
  private final Map<Peer, VoiceCall> calls = new ConcurrentHashMap<>();
  private final Set<VoiceCall> notHungUp = ConcurrentHashMap.newKeySet();

  private VoiceCalls(Core core) {
    this.core = core;
    http = core.lifetime().own(new OutboundHttp());
  }

  public static void install(Core core) {
    VoiceCalls voices = core.lifetime().closeEarly(new VoiceCalls(core));
    core.connections().presence.onLeave(voices::left);
    core.feeds().onEnd(voices::sessionEnded);
    core.catalogue().add(VoiceOperations.START, voices::start);
    core.catalogue().add(VoiceOperations.END, voices::end);
    core.reporting().addCapabilities(voices::capabilities, () -> 0);
  }

  private Stream<Capability> capabilities() {
    return core.providers().all().stream().anyMatch(provider -> provider.settings().voice() != null)
        ? Stream.of(new Capability("realtime-voice", 1, false, List.of()))
        : Stream.empty();
  }

  private CompletableFuture<VoiceAnswer> start(StartVoice request, Call caller) {
    String agent =
        caller
            .connection()
            .agentDriven(request.sessionId())
            .orElseThrow(() ->
                ErrorCode.NOT_ATTACHED.because(
                    "A call needs this connection to be driving the session, so open this chat first (session.attach)"));
    Provider provider =
        choose(
            request.provider(), core.roster().profile(agent).map(Profile::provider).orElse(null));
    if (notHungUp.size() >= MAX_CALLS) {
      throw ErrorCode.QUEUE_FULL.because("The gateway has %d calls under way already", MAX_CALLS);
    }
    Peer peer = caller.connection().peer();
    VoiceCall call = new VoiceCall(core, request, caller, provider, http);
    Optional.ofNullable(calls.put(peer, call))
        .ifPresent(earlier -> earlier.end("replaced", "Another call has taken this one's place"));
    notHungUp.add(call);
    var _ = call.hungUp.thenRun(() -> notHungUp.remove(call));
    var _ = call.ended.thenRun(() -> calls.remove(peer, call));
    var _ =
        caller.withdrawn().thenRun(() -> call.end("ended", "The start of the call was cancelled"));
    call.start(request.offerSdp());
    return call.answer;
  }

  private Provider choose(@Nullable String named, @Nullable String agentsProvider) {
    Providers providers = core.providers();
    List<Provider> candidates = named != null ? List.of(providers.named(named)) : providers.all();
    return candidates.stream()
        .filter(provider -> provider.settings().voice() != null)
        .min(Comparator.comparing(provider -> !provider.name().equals(agentsProvider)))
        .orElseThrow(() ->
            ErrorCode.NO_VOICE.because(
                "%s. One that has needs voice = \"realtime\" or \"live\" in its settings",
                candidates.size() == 1
                    ? "The provider '" + candidates.getFirst().name() + "' has no realtime voice"
                    : "There is no provider that has realtime voice"));
  }

  /** The call runs at its session's host, which the request need not name. */
  private CompletableFuture<None> end(EndVoice request, Call caller) {
    Peer peer = caller.connection().peer();
    Optional.ofNullable(calls.get(peer))
        .filter(call -> call.voiceId.equalsIgnoreCase(request.voiceId()))
        .ifPresent(call -> call.end("ended", "The call has ended"));
    return core.hosts().callWhereConnected(peer, VoiceOperations.END, request);
  }

  /** A connection has stopped driving a session. */
  private void left(String sessionId, Peer peer) {
    endLater(peer, calls.get(peer), sessionId, "The call has ended, because its chat was left");
  }

  private void sessionEnded(String sessionId) {
    calls.forEach(
        (peer, call) -> endLater(peer, call, sessionId, "The call has ended with its session"));
  }

  private static void endLater(
      Peer peer, @Nullable VoiceCall call, String sessionId, String message) {
    if (call != null && call.sessionId.equals(sessionId)) {
      peer.run(() -> call.end("left", message));
    }
  }

  /** Call it while the connections' threads still run. */
  @Override
  public void close() {
    calls.forEach((peer, call) -> peer.run(() -> call.end("stopping", "The gateway is stopping")));
    Futures.allOf(notHungUp.stream().map(call -> call.hungUp))
        .completeOnTimeout(null, CLOSE_WITHIN_SECONDS, TimeUnit.SECONDS)
        .join();
  }
}
