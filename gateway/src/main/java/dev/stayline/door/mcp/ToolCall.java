package dev.stayline.door.mcp;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.door.link.Caller;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Failure;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.GitOperations.Diff;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.rpc.RpcMessage;
import dev.stayline.protocol.text.Excerpt;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One request from an MCP client, and the running of the tool that it names.
 *
 * @param notifications takes what is sent ahead of the reply, on any thread
 * @param withdrawn completes if the client cancels the request
 */
public record ToolCall(
    JsonNode request,
    Caller caller,
    DevTools devTools,
    Consumer<byte[]> notifications,
    CompletableFuture<None> withdrawn) {
  /** A wait is made in slices this long, with a progress notification after each. */
  private static final int SLICE_SECONDS = 5;

  private static final int PROGRESS_CHARS = 120;
  private static final int PATCH_CHARS = 32_000;

  /** Returns the tool's result. Every failure is a result too, so that the model reads it. */
  CompletableFuture<JsonNode> run(Tool tool) {
    return completedFuture(tool)
        .thenCompose(_ ->
            tool.operation().equals(DigestOperations.WAIT)
                ? await(
                        Binder.bind(tool.name(), AwaitTurn.class, arguments(tool)),
                        System.nanoTime(),
                        0)
                    .thenApply(Json::tree)
                : tool.isDev()
                    ? devTools.call(tool.operation().name(), arguments(tool).asObject())
                    : call(tool, tool.operation()))
        .handle((output, failure) ->
            failure == null
                ? result(output.asObject().without(tool.hiddenInResult()))
                : error(Catalogue.failureOf(failure), tool));
  }

  private <I extends Record> CompletableFuture<JsonNode> call(
      Tool tool, Operation<I, ?> operation) {
    JsonNode arguments = arguments(tool);
    boolean safe = tool.offer().idempotent() || tool.offer().idParameter().isPresent();
    return caller
        .call(
            operation,
            () -> Binder.bind(tool.name(), operation.input(), arguments),
            safe ? Caller.Repeat.SAFE : Caller.Repeat.NEVER,
            withdrawn)
        .thenApply(output -> Json.tree(output instanceof Diff diff ? abridged(diff) : output));
  }

  /**
   * Keeps the patches that fit. The other files are still listed, and can be asked for by their
   * paths.
   */
  private static Diff abridged(Diff diff) {
    List<FileDiff> files = new ArrayList<>();
    int room = PATCH_CHARS;
    for (FileDiff file : diff.files()) {
      int size = file.patch() == null ? 0 : file.patch().length();
      boolean fits = size <= room;
      files.add(fits ? file : file.withoutPatch());
      room -= fits ? size : 0;
    }
    return new Diff(files, diff.truncated() || !files.equals(diff.files()), diff.omitted());
  }

  private JsonNode arguments(Tool tool) {
    ObjectNode arguments =
        request.at("/params/arguments") instanceof ObjectNode given
            ? given.deepCopy()
            : Json.object();
    List<String> offered =
        List.copyOf(tool.definition().at("/inputSchema/properties").propertyNames());
    for (String name : arguments.propertyNames()) {
      if (!offered.contains(name)) {
        throw ErrorCode.INVALID_PARAMS.because(
            "%s has no parameter '%s'; it takes %s",
            tool.name(),
            Excerpt.of(name, 64),
            offered.isEmpty() ? "none" : String.join(", ", offered));
      }
    }
    tool.offer()
        .defaults()
        .forEach((name, amount) -> arguments.putIfAbsent(name, Json.tree(amount)));
    tool.offer()
        .idParameter()
        .filter(name -> !arguments.hasNonNull(name))
        .ifPresent(name -> arguments.put(name, Ids.next()));
    return arguments;
  }

  /** The first slice takes no time, so that progress is told at once. */
  private CompletableFuture<TurnReport> await(AwaitTurn whole, long beganNanos, int slice) {
    return caller
        .call(
            DigestOperations.WAIT,
            () ->
                new AwaitTurn(
                    whole.sessionId(), whole.submissionId(), slice, whole.pastQuestions()),
            Caller.Repeat.SAFE,
            withdrawn)
        .thenCompose(report -> {
          double waited = (System.nanoTime() - beganNanos) / 1e9;
          int left = (int) Math.round(whole.patienceSeconds() - waited);
          if (whole.isMetBy(report.status()) || left <= 0 || withdrawn.isDone()) {
            return completedFuture(report);
          }
          progress(report, waited, whole.patienceSeconds());
          return await(whole, beganNanos, Math.min(left, SLICE_SECONDS));
        });
  }

  private void progress(TurnReport report, double waitedSeconds, int totalSeconds) {
    JsonNode token = Json.member(request.at("/params/_meta"), "progressToken");
    if (token != null) {
      String doing =
          report.questions().isEmpty()
              ? report.reply().strip().lines().reduce((_, last) -> last).orElse("")
              : report.questions().getFirst().text();
      String message =
          Json.tree(report.status()).stringValue()
              + (doing.isEmpty() ? "" : ": " + Excerpt.of(doing, PROGRESS_CHARS));
      notifications.accept(
          RpcMessage.notification(
              "notifications/progress",
              Json.object()
                  .set("progressToken", token)
                  .put("progress", waitedSeconds)
                  .put("total", totalSeconds)
                  .put("message", message)));
    }
  }

  private static JsonNode result(JsonNode output) {
    return Json.object()
        .set("content", Json.array().add(Content.text(output.toString())))
        .set("structuredContent", output)
        .put("isError", false);
  }

  private static JsonNode error(Failure failure, Tool tool) {
    String text =
        "%s [%s]\n%s"
            .formatted(
                failure.message(),
                failure.code(),
                ErrorCode.of(failure.code())
                    .map(tool.isDev() ? ToolCall::devAdvice : ToolCall::advice)
                    .orElse(""));
    ObjectNode result =
        Json.object()
            .set("content", Json.array().add(Content.text(text.strip())))
            .put("isError", true);
    result.putObject("_meta").put("stayline/code", failure.code());
    return result;
  }

  private static String devAdvice(ErrorCode code) {
    return switch (code) {
      case NO_STACK, NO_RELAY, UNREACHABLE -> "Call dev_start, and use the `roomId` that it gives.";
      case NOT_FOUND, BAD_GRANT, ALREADY_EXISTS, FORBIDDEN ->
          "room_show says who is present, and room_grant gives a name a new grant.";
      case NOT_LOCAL -> "Leave `service` out, to use the stack of dev_start.";
      default -> advice(code);
    };
  }

  private static String advice(ErrorCode code) {
    return switch (code) {
      case INVALID_PARAMS, TOO_LARGE -> "Correct the arguments, and call again.";
      case NOT_FOUND ->
          "session_list shows the sessions, session_get what one holds, and agent_list the agents.";
      case SESSION_CLOSED -> "Call session_create. session_transcript still reads the closed one.";
      case ALREADY_ANSWERED -> "Call session_wait to see how the turn goes on.";
      case AGENT_UNAVAILABLE, AGENT_EXITED, AGENT_TIMEOUT ->
          "agent_list shows which agents are ready. Try another, or tell the user.";
      case ENOENT, ENOTDIR, EISDIR, NOT_A_FILE -> "workspace_list shows what is there.";
      case VERSION_CONFLICT, EEXIST ->
          "Call workspace_read for the file's present text and version.";
      case QUEUE_FULL, SESSION_BUSY -> "Call session_wait, and then try again.";
      case CONNECTION_LOST, HOST_UNREACHABLE ->
          "The call may have taken effect. Check that before you repeat it.";
      case STOPPING,
          UNREACHABLE,
          STORAGE_FAILED,
          RATE_LIMITED,
          TIMEOUT,
          TOO_MANY_AGENTS,
          HOST_DRAINING ->
          "Try again shortly. If it goes on, tell the user.";
      default -> "Calling again will not help. Tell the user what this says.";
    };
  }
}
