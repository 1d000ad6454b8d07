package dev.stayline.feature.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.stayline.core.OutboundHttp;
import dev.stayline.core.provider.Provider;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.GatewayOperations.Health;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.VoiceApi;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Tries one provider with real requests. Every method blocks. */
record ProviderCheck(OutboundHttp http, Provider provider) {
  /** A local server may have to load the model first. */
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(90);

  private static final int MAX_REPLY_BYTES = 8 << 20;
  private static final int MODELS_NAMED = 8;
  private static final String PROMPT = "Reply with the word OK.";

  /** Tries all that the provider is said to have. */
  List<Check> all() throws InterruptedException {
    return run(provider.models(), provider.settings().voice());
  }

  /** Tries one model or, with none given, the provider's first. */
  List<Check> withModel(@Nullable String model) throws InterruptedException {
    return run(
        Stream.concat(Stream.ofNullable(model), provider.models().stream()).limit(1).toList(),
        null);
  }

  private List<Check> run(List<String> models, @Nullable VoiceApi voice)
      throws InterruptedException {
    if (provider.problem().isPresent()) {
      return List.of(failed("key", "It has no key", provider.problem().get()));
    }
    String first = models.isEmpty() ? null : models.getFirst();
    List<Check> checks = new ArrayList<>();
    try {
      ProviderReply reply = ask("", provider.api(), first);
      if (reply.isNoApi()) {
        return List.of(wrongAddress(reply, first));
      }
      checks.add(Check.ok("address", baseUrl() + " answers"));
      if (reply.refusesKey()) {
        checks.add(
            failed(
                "key",
                "The provider has refused the request, with " + reply.describe(),
                "Give a key that is valid at this address"));
        return checks;
      }
      if (reply.succeeded()) {
        checks.add(Check.ok("key", "The provider accepts the request"));
      }
      checks.addAll(modelChecks(models, reply));
      if (voice != null) {
        checks.add(voiceCheck(voice));
      }
    } catch (IOException e) {
      checks.add(
          failed(
              "address",
              e instanceof HttpTimeoutException
                  ? baseUrl() + " has not answered in time"
                  : provider.unreachable(e).failure().message(),
              "Check the address, and that the gateway's machine can reach it"));
    }
    return checks;
  }

  /** Looks for the API in the places that are most often meant. All are under the base URL. */
  private Check wrongAddress(ProviderReply reply, @Nullable String model)
      throws IOException, InterruptedException {
    String problem =
        "%s has no %s API: %s"
            .formatted(
                baseUrl(),
                provider.api(),
                reply.status() == 200 && reply.reason().isEmpty()
                    ? "it answers with something else, such as a web page"
                    : reply.describe());
    String shorter = baseUrl().replaceFirst("/(chat/completions|responses|messages|models)$", "");
    if (!shorter.equals(baseUrl())) {
      return failed("address", problem, "Leave out the last part: use " + shorter);
    }
    if (provider.api().isOpenAi()) {
      if (!baseUrl().endsWith("/v1") && !ask("/v1", provider.api(), model).isNoApi()) {
        return failed("address", "The address lacks /v1", "Use " + baseUrl() + "/v1");
      }
      Api other = provider.api() == Api.OPENAI_CHAT ? Api.OPENAI_RESPONSES : Api.OPENAI_CHAT;
      if (model != null && !ask("", other, model).isNoApi()) {
        return failed("api", problem, "It has the API " + other + ": choose that");
      }
    }
    return failed("address", problem, "Take the base URL and the API from the provider's manual");
  }

  /** The reply is that of the first model or, if there is none, the list of models. */
  private List<Check> modelChecks(List<String> models, ProviderReply reply)
      throws IOException, InterruptedException {
    if (!reply.succeeded() && !reply.lacksModel()) {
      return List.of(
          failed(
              "model",
              "The request has failed with " + reply.describe(),
              reply.status() == 402 || reply.status() == 429
                  ? "Check the account's credit and limits"
                  : null));
    }
    if (models.isEmpty()) {
      return List.of(
          new Check(
              "model",
              Health.WARNING,
              "No model is named, so none was tried",
              offer(idsIn(reply))));
    }
    List<String> listed =
        reply.succeeded() && models.size() == 1 ? List.of() : idsIn(ask("", provider.api(), null));
    List<Check> checks = new ArrayList<>();
    checks.add(
        reply.succeeded()
            ? Check.ok("model", models.getFirst() + " answers")
            : failed(
                "model",
                "The provider does not know the model %s (%s)"
                    .formatted(models.getFirst(), reply.describe()),
                offer(listed)));
    // A list leaves out other names for a model, such as one without ":latest" or a date.
    List<String> unlisted =
        models.stream()
            .skip(1)
            .filter(model -> listed.stream().noneMatch(id -> id.startsWith(model)))
            .toList();
    if (!listed.isEmpty() && !unlisted.isEmpty()) {
      checks.add(
          new Check(
              "other models",
              Health.WARNING,
              "The provider does not list " + String.join(", ", unlisted),
              offer(listed)));
    }
    return checks;
  }

  private static List<String> idsIn(ProviderReply list) {
    JsonNode json = list.json();
    return Stream.concat(json.path("data").valueStream(), json.path("models").valueStream())
        .map(model -> Json.text(model, "id", Json.text(model, "name", "")))
        .map(id -> Excerpt.of(id.replaceFirst("^models/", ""), 200))
        .toList();
  }

  private static @Nullable String offer(List<String> ids) {
    return ids.isEmpty()
        ? null
        : "It has "
            + ids.stream().limit(MODELS_NAMED).collect(joining(", "))
            + (ids.size() > MODELS_NAMED ? " and " + (ids.size() - MODELS_NAMED) + " more" : "");
  }

  /** A request with no offer makes no call. A provider that has voice refuses it as invalid. */
  private Check voiceCheck(VoiceApi voice) throws IOException, InterruptedException {
    ProviderReply reply =
        send(voice == VoiceApi.REALTIME ? "/realtime/calls" : "/live/sessions", Json.object());
    if (reply.isNoApi() || reply.refusesKey() || reply.status() >= 500) {
      return failed(
          "voice",
          (reply.isNoApi()
                  ? "The provider has no %s voice: %s"
                  : "The provider refuses %s voice: %s")
              .formatted(voice, reply.describe()),
          "Choose the other kind of voice, or none");
    }
    String model = provider.settings().voiceModel();
    List<String> listed = model == null ? List.of() : idsIn(ask("", provider.api(), null));
    return listed.isEmpty() || listed.contains(model)
        ? Check.ok("voice", "The provider has %s voice. No call was made".formatted(voice))
        : new Check(
            "voice",
            Health.WARNING,
            "The provider does not list the model " + model,
            offer(listed));
  }

  /** Prompts a model or, with none, asks for the list of models. */
  private ProviderReply ask(String prefix, Api api, @Nullable String model)
      throws IOException, InterruptedException {
    if (model == null) {
      return send(
          switch (api) {
            case OPENAI_CHAT, OPENAI_RESPONSES -> prefix + "/models";
            case ANTHROPIC -> "/v1/models?limit=1000";
            case GEMINI -> "/v1beta/models?pageSize=1000";
          },
          null);
    }
    ObjectNode body = Json.object().put("model", model);
    JsonNode messages = Json.array().add(Json.object().put("role", "user").put("content", PROMPT));
    return switch (api) {
      case OPENAI_CHAT -> send(prefix + "/chat/completions", body.set("messages", messages));
      case OPENAI_RESPONSES ->
          send(prefix + "/responses", body.set("input", messages).put("store", false));
      case ANTHROPIC -> send("/v1/messages", body.set("messages", messages).put("max_tokens", 16));
      case GEMINI ->
          send(
              "/v1beta/models/%s:generateContent".formatted(URLEncoder.encode(model, UTF_8)),
              Json.tree(
                  Map.of("contents", List.of(Map.of("parts", List.of(Map.of("text", PROMPT)))))));
    };
  }

  private ProviderReply send(String path, @Nullable JsonNode body)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(provider.at(path));
    provider.authorize(request::header);
    if (provider.api() == Api.ANTHROPIC) {
      request.header("anthropic-version", "2023-06-01");
    }
    if (body != null) {
      request
          .header("Content-Type", "application/json")
          .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
    }
    // A request's own time-out would not cover a body that never ends.
    Future<HttpResponse<String>> sent =
        http.client()
            .sendAsync(
                request.build(),
                HttpResponse.BodyHandlers.limiting(
                    HttpResponse.BodyHandlers.ofString(), MAX_REPLY_BYTES));
    try {
      HttpResponse<String> response = sent.get(ANSWER_WITHIN.toSeconds(), TimeUnit.SECONDS);
      return new ProviderReply(
          response.statusCode(),
          response.headers().firstValue("Content-Type").orElse(""),
          provider.withoutKey(response.body()));
    } catch (ExecutionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    } catch (TimeoutException e) {
      throw new HttpTimeoutException("No answer");
    } finally {
      sent.cancel(true);
    }
  }

  private String baseUrl() {
    return provider.settings().baseUrl();
  }

  private static Check failed(String name, String message, @Nullable String remedy) {
    return new Check(name, Health.FAILED, message, remedy);
  }
}
