package dev.stayline.feature.voice;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.OtherHosts;
import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.ClientConnection;
import dev.stayline.core.connection.Peer;
import dev.stayline.core.provider.ProviderHttp;
import dev.stayline.core.provider.Providers;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.VoiceOperations;
import dev.stayline.protocol.operation.VoiceOperations.EndVoice;
import dev.stayline.protocol.operation.VoiceOperations.StartVoice;
import dev.stayline.protocol.operation.VoiceOperations.VoiceAnswer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** The handlers of the operations on voice calls. */
public record VoiceHandlers(Voices voices, Roster roster, OtherHosts hosts) {
  public static final Declarations DECLARATIONS = Declarations.of(VoiceOperations.class);

  public static void install(Core core) {
    Providers providers = core.providers();
    Voices voices =
        core.lifetime()
            .closeEarly(
                new Voices(
                    providers,
                    core.lifetime().own(new ProviderHttp()),
                    core.time(),
                    core.limits()));
    core.connections().bindings.onLeave(voices::left);
    core.feeds().onEnd(voices::sessionEnded);
    new VoiceHandlers(voices, core.roster(), core.hosts()).addTo(core.catalogue());
    core.reporting()
        .addCapabilities(
            () ->
                providers.all().stream().anyMatch(provider -> provider.settings().voice() != null)
                    ? Stream.of(new Capability("realtime-voice", 1, false, List.of()))
                    : Stream.empty(),
            () -> 0);
  }

  private void addTo(Catalogue catalogue) {
    catalogue.add(VoiceOperations.START, (in, call) -> start(in, call, catalogue));
    catalogue.add(VoiceOperations.END, (in, call) -> end(in, call.connection().peer()));
  }

  /** The call runs at its session's host, which the request need not name. */
  private CompletableFuture<None> end(EndVoice request, Peer peer) {
    voices.end(peer, request.voiceId());
    return hosts.callWhereConnected(peer, VoiceOperations.END, request);
  }

  private CompletableFuture<VoiceAnswer> start(StartVoice request, Call call, Catalogue catalogue) {
    ClientConnection connection = call.connection();
    String agent =
        connection
            .agentDriven(request.sessionId())
            .orElseThrow(() ->
                ErrorCode.NOT_ATTACHED.because(
                    "A call needs this connection to be driving the session, so open this chat first (session.attach)"));
    Voices.Caller caller =
        new Voices.Caller() {
          @Override
          public Peer peer() {
            return connection.peer();
          }

          @Override
          public <I extends Record, O extends Record> CompletableFuture<O> call(
              Operation<I, O> operation, I input, CompletableFuture<None> withdrawn) {
            return catalogue.call(
                operation, () -> input, new Call(call.device(), connection, withdrawn));
          }
        };
    return voices.start(
        request,
        roster.profile(agent).map(Profile::provider).orElse(null),
        caller,
        call.withdrawn());
  }
}
