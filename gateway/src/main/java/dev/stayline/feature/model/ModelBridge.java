package dev.stayline.feature.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.OutboundHttp;
import dev.stayline.core.provider.BridgeAccess;
import dev.stayline.core.provider.Provider;
import dev.stayline.core.provider.Providers;
import dev.stayline.core.session.Sessions;
import dev.stayline.core.session.task.ModelPermit;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Checks an agent's call, sends it to the provider once, and streams the reply back. Each call has
 * a virtual thread. Thread-safe.
 */
public final class ModelBridge {
  private static final Pattern ADDRESS =
      Pattern.compile("/([\\w.:-]{1,128})/(\\w{1,64})(/[^?]*)(?:\\?(.*))?");
  private static final int MAX_CALLS_PER_PROCESS = 32;

  /** How often a streaming call's cost is stored, and so how much of it a crash can lose. */
  private static final Duration NOTE_EVERY = Duration.ofMillis(500);

  /**
   * After a cancel, the agent has this long to hang up by itself, rather than take the cut for a
   * fault.
   */
  private static final long LINGER_MILLIS = 2000;

  /** A request's head, whose credential has been checked. Its headers' names are in lower case. */
  public record Caller(
      String sessionId,
      String processId,
      String method,
      String path,
      String query,
      Map<String, String> headers) {}

  /** The way back to the agent. Its methods block while the agent is behind. */
  public interface Reply {
    void head(int status, Map<String, String> headers) throws IOException, InterruptedException;

    void write(byte[] bytes) throws IOException, InterruptedException;

    /** Ends the reply. One that is not {@code whole} is cut off in a way that the agent notices. */
    void end(boolean whole);

    /** Completes when the connection has closed. */
    CompletableFuture<None> gone();

    /** Says whether the agent has hung up, which it has not if the gateway did so to stop. */
    boolean wasAbandoned();
  }

  private final Sessions sessions;
  private final Providers providers;
  private final BridgeAccess access;
  private final OutboundHttp http;
  private final Map<String, Integer> underWay = new ConcurrentHashMap<>();

  public ModelBridge(
      Sessions sessions, Providers providers, BridgeAccess access, OutboundHttp http) {
    this.sessions = sessions;
    this.providers = providers;
    this.access = access;
    this.http = http;
  }

  /**
   * Refuses a request unless it has the credential of the process whose address it is for. Never
   * blocks.
   */
  public Caller authenticate(String method, String uri, Map<String, String> headers) {
    Matcher address = ADDRESS.matcher(uri);
    if (address.matches()) {
      byte[] expected = access.credentialOf(address.group(1), address.group(2)).getBytes(UTF_8);
      if (Stream.of("authorization", "x-api-key", "x-goog-api-key")
          .map(name -> headers.getOrDefault(name, "").replaceFirst("(?i)^bearer ", ""))
          .anyMatch(given -> MessageDigest.isEqual(given.getBytes(UTF_8), expected))) {
        return new Caller(
            address.group(1),
            address.group(2),
            method,
            address.group(3),
            requireNonNullElse(address.group(4), ""),
            headers);
      }
    }
    throw ErrorCode.UNAUTHENTICATED.because(
        "This is Stayline's model bridge. It takes only the address and the credential that a process was started with");
  }

  /** Returns a refusal's body, which the clients of all four APIs can read. */
  public static byte[] errorBody(Failure failure) {
    ObjectNode body = Json.object().put("type", "error");
    body.putObject("error")
        .put("type", failure.code())
        .put("code", statusOf(failure))
        .put("message", failure.message());
    return Json.bytes(body);
  }

  public static int statusOf(Failure failure) {
    return ErrorCode.of(failure.code()).orElse(ErrorCode.INTERNAL).httpStatus();
  }

  public void relay(Caller caller, byte[] body, Reply reply) {
    Thread.startVirtualThread(() -> {
      int calls = underWay.merge(caller.processId(), 1, Integer::sum);
      try {
        if (calls > MAX_CALLS_PER_PROCESS) {
          throw ErrorCode.QUEUE_FULL.because(
              "This process has %d calls under way already", MAX_CALLS_PER_PROCESS);
        }
        send(caller, body, admit(caller, body), reply);
      } catch (RuntimeException e) {
        refuse(
            reply,
            StaylineException.in(e)
                .orElseGet(() ->
                    ErrorCode.INTERNAL.because(
                        "The model bridge failed with %s", e.getClass().getSimpleName()))
                .failure());
      } finally {
        underWay.compute(
            caller.processId(), (_, count) -> count == null || count == 1 ? null : count - 1);
      }
    });
  }

  private ModelPermit admit(Caller caller, byte[] body) {
    return sessions
        .admitModelCall(
            caller.sessionId(),
            caller.processId(),
            body.length,
            name -> {
              var _ = target(providers.named(name), caller);
              return new TokenMeter(false).result(name, 0, billable(caller, body), false, false);
            })
        .join();
  }

  private static long billable(Caller caller, byte[] body) {
    return AllowedRequests.generates(caller.path()) ? body.length : 0;
  }

  private static URI target(Provider provider, Caller caller) {
    return provider.at(
        AllowedRequests.pathAt(provider.api(), caller.method(), caller.path(), caller.query()));
  }

  private static void refuse(Reply reply, Failure failure) {
    try {
      reply.head(statusOf(failure), Map.of("content-type", "application/json"));
      reply.write(errorBody(failure));
      reply.end(true);
    } catch (IOException | InterruptedException agentHasGone) {
      reply.end(false);
    }
  }

  private void send(Caller caller, byte[] body, ModelPermit permit, Reply reply) {
    Relay relay = new Relay(caller, body, permit, reply);
    // On a thread of its own, whose interruption makes the client drop the connection to the
    // provider.
    FutureTask<Boolean> work = new FutureTask<>(relay::run);
    Thread worker = Thread.startVirtualThread(work);
    var _ = CompletableFuture.anyOf(permit.revoked(), reply.gone()).thenRun(worker::interrupt);
    boolean whole = false;
    try {
      whole = work.get();
    } catch (ExecutionException | InterruptedException e) {
      if (permit.revoked().isDone()) {
        reply
            .gone()
            .copy()
            .completeOnTimeout(None.NONE, LINGER_MILLIS, TimeUnit.MILLISECONDS)
            .join();
      } else if (!relay.answered) {
        throw StaylineException.in(e)
            .orElseGet(() ->
                providers
                    .named(permit.provider())
                    .unreachable(requireNonNullElse(e.getCause(), e)));
      }
    } finally {
      relay.record(whole);
    }
    reply.end(whole);
  }

  /** One request and its reply. What it has seen is read once its thread has ended. */
  private final class Relay {
    private final Caller caller;
    private final byte[] body;
    private final ModelPermit permit;
    private final Reply reply;
    private TokenMeter meter = new TokenMeter(false);
    private int status;
    private long nextNoteNanos = System.nanoTime();
    boolean answered;

    Relay(Caller caller, byte[] body, ModelPermit permit, Reply reply) {
      this.caller = caller;
      this.body = body;
      this.permit = permit;
      this.reply = reply;
    }

    void record(boolean passedOn) {
      boolean complete = (meter.finish() && passedOn) || meter.hasEnded();
      boolean dropped = permit.revoked().isDone() || reply.gone().isDone();
      boolean billed = status / 100 == 2 || (status == 0 && dropped);
      var _ =
          sessions.recordModelCall(
              caller.sessionId(),
              permit.callId(),
              meter.result(
                  permit.provider(),
                  status,
                  billed ? billable(caller, body) : 0,
                  complete,
                  permit.revoked().isDone() || reply.wasAbandoned()),
              meter.truncationOf(body));
    }

    private void noteProgress() {
      if (status / 100 == 2 && (meter.hasEnded() || System.nanoTime() - nextNoteNanos >= 0)) {
        nextNoteNanos = System.nanoTime() + NOTE_EVERY.toNanos();
        var _ =
            sessions.noteModelCall(
                caller.sessionId(),
                permit.callId(),
                meter.result(
                    permit.provider(), status, billable(caller, body), meter.hasEnded(), false));
      }
    }

    private HttpRequest requestTo(Provider provider) {
      HttpRequest.Builder request =
          HttpRequest.newBuilder(target(provider, caller))
              .method(caller.method(), HttpRequest.BodyPublishers.ofByteArray(body));
      caller
          .headers()
          .forEach((name, value) -> {
            if (AllowedRequests.goesToProvider(name)) {
              request.header(name, value);
            }
          });
      provider.authorize(request::header);
      return request.build();
    }

    /** Returns whether all of the reply was passed on. */
    boolean run() throws IOException, InterruptedException {
      Provider provider = providers.named(permit.provider());
      HttpResponse<InputStream> response =
          http.client().send(requestTo(provider), HttpResponse.BodyHandlers.ofInputStream());
      status = response.statusCode();
      try (InputStream in = response.body()) {
        if (status / 100 == 3) {
          throw ErrorCode.PROVIDER_FAILED.because(
              "The provider '%s' answered with a redirect, which Stayline does not follow. Correct its base URL",
              provider.name());
        }
        if (status == OutboundClient.PROXY_REFUSED) {
          throw ErrorCode.PROVIDER_FAILED.because(
              "The provider '%s' cannot be reached: %s",
              provider.name(), OutboundClient.PROXY_NEEDS_LOGIN);
        }
        meter =
            new TokenMeter(
                response
                    .headers()
                    .firstValue("content-type")
                    .orElse("")
                    .startsWith("text/event-stream"));
        answered = true;
        reply.head(status, AllowedRequests.forAgent(response.headers()));
        byte[] buffer = new byte[16 * 1024];
        // Each byte as one character, so that the key is found whatever the text around it.
        String held = "";
        for (int count; (count = in.read(buffer)) >= 0; ) {
          byte[] chunk = Arrays.copyOf(buffer, count);
          meter.take(chunk);
          noteProgress();
          if (meter.bytes() > permit.bytesLeft()) {
            return false;
          }
          String text = provider.withoutKey(held + new String(chunk, ISO_8859_1));
          int sure = text.length() - provider.doubtfulEnd(text);
          held = text.substring(sure);
          reply.write(text.substring(0, sure).getBytes(ISO_8859_1));
        }
        reply.write(held.getBytes(ISO_8859_1));
        return true;
      }
    }
  }
}
