package dev.stayline.feature.model;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What may pass the bridge: the paths, queries and headers of each API, and nothing else. */
final class AllowedRequests {
  private static final Pattern QUERY = Pattern.compile("alt=sse|beta=true");
  private static final Pattern TO_PROVIDER =
      Pattern.compile(
          "accept|content-(type|encoding)|user-agent|anthropic-(version|beta)|openai-beta|x-goog-api-client");
  private static final Pattern TO_AGENT =
      Pattern.compile(
          "content-type|retry-after(-ms)?|x-should-retry|(x-)?request-id|(x|anthropic)-ratelimit-[\\w-]+");

  private AllowedRequests() {}

  /**
   * Returns the path and query at the provider. Any other parameter is dropped, since one may be
   * the agent's credential.
   */
  static String pathAt(Api api, String method, String path, String query) {
    String allowed =
        switch (api) {
          case OPENAI_CHAT -> "POST /v1/chat/completions|GET /v1/models";
          case OPENAI_RESPONSES -> "POST /v1/responses(/compact)?|GET /v1/models";
          case ANTHROPIC -> "POST /v1/messages(/count_tokens)?";
          case GEMINI ->
              "POST /v1(beta)?/models/\\w[\\w.-]*:(generateContent|streamGenerateContent|countTokens)";
        };
    if (!(method + " " + path).matches(allowed)) {
      throw ErrorCode.NOT_FOUND.because(
          "Stayline passes on only the model calls of the API %s, and this is not one of them",
          api);
    }
    String kept =
        Pattern.compile("&")
            .splitAsStream(query)
            .filter(QUERY.asMatchPredicate())
            .collect(joining("&"));
    return (api.isOpenAi() ? path.substring("/v1".length()) : path)
        + (kept.isEmpty() ? "" : "?" + kept);
  }

  /** Says whether a call to this path has a model generate, and so costs tokens. */
  static boolean generates(String path) {
    return !path.matches(".*(/models|/count_tokens|:countTokens)");
  }

  static boolean goesToProvider(String header) {
    return TO_PROVIDER.matcher(header).matches();
  }

  static Map<String, String> forAgent(java.net.http.HttpHeaders headers) {
    return headers.map().entrySet().stream()
        .filter(header -> TO_AGENT.matcher(header.getKey().toLowerCase(Locale.ROOT)).matches())
        .collect(Collectors.toMap(Map.Entry::getKey, header -> header.getValue().getFirst()));
  }
}
