package dev.stayline.feature.notify;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.NotifyOperations.Notice;
import dev.stayline.protocol.proof.Chain;
import java.net.URI;
import java.net.http.HttpRequest;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Posts notices in the forms that ntfy and Slack take.
 *
 * @param gatewayUrl where links lead
 */
public record Webhooks(
    List<NotifySettings.Webhook> configured, HttpPoster poster, Supplier<URI> gatewayUrl) {
  Stream<Receiver> receivers() {
    return configured.stream()
        .map(webhook ->
            new Receiver(
                "webhook " + Chain.hash(webhook.format() + " " + webhook.url()),
                webhook.toString(),
                notice -> post(webhook, notice)));
  }

  private CompletableFuture<HttpPoster.Answer> post(NotifySettings.Webhook webhook, Notice notice) {
    // It is read on another device, where a loopback address leads nowhere.
    URI gateway = gatewayUrl.get();
    HttpRequest.Builder request =
        requestFor(
            webhook, notice, Subnet.isLoopback(gateway) ? null : gateway + "/" + notice.route());
    if (webhook.token() != null) {
      request.header("Authorization", "Bearer " + webhook.token());
    }
    // A page of errors may quote the URL, which is the secret.
    return poster.post(request).thenApply(HttpPoster.Answer::withoutReason);
  }

  private static HttpRequest.Builder requestFor(
      NotifySettings.Webhook webhook, Notice notice, @Nullable String link) {
    HttpRequest.Builder request = HttpRequest.newBuilder(webhook.url());
    return switch (webhook.format()) {
      // RFC 2047 keeps any title a plain header.
      case NTFY ->
          (link == null ? request : request.header("Click", link))
              .header(
                  "Title",
                  "=?UTF-8?B?"
                      + Base64.getEncoder().encodeToString(notice.title().getBytes(UTF_8))
                      + "?=")
              .header("Priority", notice.requestId() != null ? "high" : "default")
              .POST(HttpRequest.BodyPublishers.ofString(notice.body()));
      case SLACK -> json(request, slackMessage(notice, link));
      case JSON ->
          json(
              request,
              link == null ? Json.tree(notice) : Json.tree(notice).asObject().put("url", link));
    };
  }

  /**
   * Slack shows the blocks, in which the notice is plain text. Its own alerts, and receivers that
   * know no blocks, use the text.
   */
  private static JsonNode slackMessage(Notice notice, @Nullable String link) {
    String open =
        link == null
            ? "`stayline expose` adds a link here."
            : "<%s|Open in Stayline>".formatted(link);
    ObjectNode message =
        Json.object()
            .put(
                "text",
                "%s\n%s\n%s".formatted(slackText(notice.title()), slackText(notice.body()), open))
            .put("unfurl_links", false)
            .put("unfurl_media", false);
    ArrayNode blocks = message.putArray("blocks");
    for (String line : List.of(notice.title(), notice.body())) {
      blocks
          .addObject()
          .put("type", "section")
          .putObject("text")
          .put("type", "plain_text")
          .put("text", slackText(line))
          .put("emoji", false);
    }
    blocks
        .addObject()
        .put("type", "section")
        .putObject("text")
        .put("type", "mrkdwn")
        .put("text", open);
    return message;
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
