package dev.stayline.core.provider;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.net.OutboundClient;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import java.net.ConnectException;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A provider with its key, which leaves this class only in a request to that provider. */
public final class Provider {
  private static final int SHORTEST_SECRET = 12;

  private final SetProvider settings;
  private final @Nullable String problem;

  Provider(SetProvider settings, @Nullable String problem) {
    this.settings = settings;
    this.problem = problem;
  }

  public String name() {
    return settings.name();
  }

  public Api api() {
    return settings.api();
  }

  public List<String> models() {
    return requireNonNullElse(settings.models(), List.of());
  }

  public SetProvider settings() {
    return settings.withKey(null);
  }

  /** Says why the key that it should have is missing, if it is. */
  public Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  /** The paths of Anthropic and Gemini begin with their version, which a base URL may have too. */
  public URI at(String path) {
    return URI.create(
        (api().isOpenAi() ? settings.baseUrl() : settings.baseUrl().replaceFirst("/v1(beta)?$", ""))
            + path);
  }

  /** Adds the key to a request, in the header that this API wants it in. */
  public void authorize(BiConsumer<String, String> header) {
    if (problem != null) {
      throw ErrorCode.PROVIDER_FAILED.because("The provider '%s' has no key: %s", name(), problem);
    }
    String key = settings.apiKey();
    if (key != null) {
      switch (api()) {
        case OPENAI_CHAT, OPENAI_RESPONSES -> header.accept("Authorization", "Bearer " + key);
        case ANTHROPIC -> header.accept("x-api-key", key);
        case GEMINI -> header.accept("x-goog-api-key", key);
      }
    }
  }

  /** A short key is a placeholder, such as "ollama", which any text might hold by chance. */
  static boolean isSecret(String key) {
    return key.length() >= SHORTEST_SECRET;
  }

  /** Providers quote a key that they refuse. */
  public String withoutKey(String text) {
    String key = settings.apiKey();
    return key == null || !isSecret(key) ? text : text.replace(key, "[key]");
  }

  /**
   * Returns how much of the end of a text could be the start of the key, and so must wait for what
   * follows.
   */
  public int doubtfulEnd(String text) {
    String key = settings.apiKey();
    int length = key == null || !isSecret(key) ? 0 : Math.min(text.length(), key.length() - 1);
    while (length > 0 && !text.regionMatches(text.length() - length, key, 0, length)) {
      length--;
    }
    return length;
  }

  /** Says why a request got no answer. */
  public StaylineException unreachable(Throwable cause) {
    return ErrorCode.PROVIDER_FAILED.because(
        "The provider '%s' cannot be reached at %s: %s",
        name(),
        settings.baseUrl(),
        OutboundClient.explain(at(""), cause)
            .orElseGet(() ->
                cause instanceof ConnectException
                    ? "nothing answers there"
                    : withoutKey(cause.toString())));
  }
}
