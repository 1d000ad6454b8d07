package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.WorktreeOperations.PullCheck;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * GitHub's REST API. A pull request goes from {@code own} to {@code upstream}, which may be the
 * same.
 */
record GitHub(ForgeCommand gh, ForgeProject own, ForgeProject upstream, String branch)
    implements Forge {

  private String at(String rest) {
    return "repos/" + upstream.path() + "/" + rest;
  }

  @Override
  public Optional<Found> latest() throws IOException, InterruptedException {
    JsonNode pull =
        gh.get(
                at(
                    "pulls?state=all&per_page=1&head="
                        + ForgeProject.encoded(own.owner() + ":" + branch)))
            .path(0);
    if (!pull.isObject()) {
      return Optional.empty();
    }
    String head = Json.text(pull.path("head"), "sha", "");
    String commit = "commits/" + ForgeProject.encoded(head);
    List<Job> jobs =
        Stream.concat(
                gh.get(at(commit + "/check-runs?per_page=100"))
                    .path("check_runs")
                    .valueStream()
                    .map(GitHub::ofCheckRun),
                gh.get(at(commit + "/status?per_page=100"))
                    .path("statuses")
                    .valueStream()
                    .map(GitHub::ofStatus))
            .toList();
    String state =
        pull.hasNonNull("merged_at")
            ? "merged"
            : "closed".equals(Json.text(pull, "state"))
                ? "closed"
                : pull.path("draft").asBoolean(false) ? "draft" : "open";
    return Optional.of(
        new Found(
            pull.path("number").asInt(0),
            Json.text(pull, "title", ""),
            requireNonNullElse(Forge.webAddress(pull, "html_url"), ""),
            state,
            head,
            jobs));
  }

  private static Job ofCheckRun(JsonNode run) {
    String state =
        switch (Json.text(run, "conclusion", "")) {
          case "" -> "pending";
          case "success" -> "passed";
          case "neutral", "skipped", "stale" -> "skipped";
          default -> "failed";
        };
    JsonNode output = run.path("output");
    // A check run of GitHub Actions has its job's id.
    boolean hasLog = "github-actions".equals(Json.text(run.path("app"), "slug"));
    return new Job(
        new PullCheck(Json.text(run, "name", ""), state, Forge.webAddress(run, "html_url")),
        hasLog ? run.path("id").asLong(0) : null,
        Json.text(output, "summary", "") + "\n" + Json.text(output, "text", ""));
  }

  private static Job ofStatus(JsonNode status) {
    String state =
        switch (Json.text(status, "state", "")) {
          case "success" -> "passed";
          case "pending" -> "pending";
          default -> "failed";
        };
    return new Job(
        new PullCheck(
            Json.text(status, "context", ""), state, Forge.webAddress(status, "target_url")),
        null,
        Json.text(status, "description", ""));
  }

  @Override
  public String open(String base, String title, String body, boolean draft)
      throws IOException, InterruptedException {
    JsonNode pull =
        Json.object()
            .put("head", own.owner() + ":" + branch)
            .put("base", base)
            .put("title", title)
            .put("body", body)
            .put("draft", draft);
    return Json.text(gh.post(at("pulls"), pull), "html_url", "");
  }

  /** What follows the last error is the runner's clean-up. */
  @Override
  public String logOf(Job job) throws IOException, InterruptedException {
    String log = job.id() == null ? "" : gh.textOrNothing(at("actions/jobs/" + job.id() + "/logs"));
    int error = log.lastIndexOf("##[error]");
    int end = error < 0 ? -1 : log.indexOf('\n', error);
    return end < 0 ? log : log.substring(0, end);
  }
}
