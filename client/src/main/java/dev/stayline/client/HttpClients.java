package dev.stayline.client;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.net.OutboundClient;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpResponse;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** HTTP clients for gateways, and what their failures mean. */
final class HttpClients {
  static final Duration ANSWER_WITHIN = Duration.ofSeconds(10);

  /** One for each fingerprint, since each has a thread. */
  private static final Map<Optional<String>, OutboundClient> CLIENTS = new ConcurrentHashMap<>();

  private HttpClients() {}

  static OutboundClient client(@Nullable String fingerprint) {
    return CLIENTS.computeIfAbsent(
        Optional.ofNullable(fingerprint), _ -> new OutboundClient(System.getenv(), fingerprint));
  }

  static URI route(URI gateway, String route) {
    return URI.create(gateway.toString().replaceFirst("/*$", "") + route);
  }

  /** Returns the value of the Authorization header, unless the gateway asks for none. */
  static Optional<String> authorization(Endpoint.Remote gateway) {
    if (!gateway.token().matches("[!-~]*")) {
      // The JDK's own refusal would quote it.
      throw ErrorCode.UNAUTHENTICATED.because(
          "The token has a space or another character that no token has");
    }
    return gateway.token().isEmpty() ? Optional.empty() : Optional.of("Bearer " + gateway.token());
  }

  static StaylineException unreachable(URI gateway, Throwable thrown) {
    for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return ErrorCode.UNTRUSTED_CERTIFICATE.because(
            "The certificate at %s is not trusted: %s. Was the link cut at its &? If the certificate was replaced on purpose, pair again; if it is from a private authority, add --fingerprint or name that in SSL_CERT_FILE",
            gateway,
            cause.getCause() instanceof CertPathBuilderException
                ? "no known authority has signed it"
                : cause.getMessage());
      }
    }
    return ErrorCode.UNREACHABLE.because(
        "Cannot reach the gateway at %s: %s",
        gateway,
        OutboundClient.explain(gateway, thrown)
            .orElse(
                thrown instanceof ConnectException ? "nothing answers there" : thrown.toString()));
  }

  /** Reads problem details. Anything else is a proxy's page, and the gateway may be back soon. */
  static StaylineException refusal(URI gateway, HttpResponse<?> response) {
    if (response.body() instanceof String body
        && response
            .headers()
            .firstValue("content-type")
            .orElse("")
            .startsWith("application/problem+json")) {
      try {
        JsonNode problem = Json.MAPPER.readTree(body);
        return new StaylineException(
            new Failure(
                Json.text(problem, "code", ErrorCode.UNREACHABLE.code()),
                Json.text(problem, "detail", ""),
                Json.member(problem, "agentError")));
      } catch (JacksonException e) {
        return ErrorCode.UNREACHABLE.because("The answer from %s was cut short", gateway);
      }
    }
    if (response.statusCode() == OutboundClient.PROXY_REFUSED) {
      return ErrorCode.UNREACHABLE.because(
          "Cannot reach the gateway at %s: %s", gateway, OutboundClient.PROXY_NEEDS_LOGIN);
    }
    return (response.statusCode() == 401 ? ErrorCode.UNAUTHENTICATED : ErrorCode.UNREACHABLE)
        .because(
            "%s answered with HTTP status %d, and not as a gateway does. Is a proxy in between?",
            gateway, response.statusCode());
  }
}
