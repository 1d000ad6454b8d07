package dev.stayline.notify;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.config.Notify;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Base64;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Posts notices in the forms that ntfy and Slack take.
 *
 * @param gatewayUrl where links lead
 */
public record Webhooks(List<Notify.Webhook> configured, Courier courier, Supplier<URI> gatewayUrl) {
  private static final Logger LOG = System.getLogger(Webhooks.class.getName());

  void sendToAll(Notice notice) {
    for (Notify.Webhook webhook : configured) {
      HttpRequest.Builder request =
          requestFor(webhook, notice, gatewayUrl.get() + "/" + notice.route());
      if (webhook.token() != null) {
        request.header("Authorization", "Bearer " + webhook.token());
      }
      var _ =
          courier
              .post(request)
              .thenAccept(status -> {
                if (status / 100 != 2) {
                  LOG.log(
                      Level.WARNING,
                      "A notification is lost: {0} {1}",
                      webhook,
                      Courier.describe(status));
                }
              });
    }
  }

  private static HttpRequest.Builder requestFor(
      Notify.Webhook webhook, Notice notice, String link) {
    HttpRequest.Builder request = HttpRequest.newBuilder(webhook.url());
    return switch (webhook.format()) {
      // RFC 2047 keeps any title a plain header.
      case NTFY ->
          request
              .header(
                  "Title",
                  "=?UTF-8?B?"
                      + Base64.getEncoder().encodeToString(notice.title().getBytes(UTF_8))
                      + "?=")
              .header("Click", link)
              .header("Priority", notice.requestId() != null ? "high" : "default")
              .POST(HttpRequest.BodyPublishers.ofString(notice.body()));
      case SLACK ->
          json(
              request,
              Json.object()
                  .put(
                      "text",
                      "%s\n%s\n<%s|Open in Stayline>"
                          .formatted(slackText(notice.title()), slackText(notice.body()), link))
                  .put("unfurl_links", false)
                  .put("unfurl_media", false));
      case JSON -> json(request, Json.tree(notice).asObject().put("url", link));
    };
  }

  /** Without its angle brackets, text can mention nobody and disguise no link. */
  private static String slackText(String text) {
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  private static HttpRequest.Builder json(HttpRequest.Builder request, JsonNode body) {
    return request
        .header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)));
  }
}
