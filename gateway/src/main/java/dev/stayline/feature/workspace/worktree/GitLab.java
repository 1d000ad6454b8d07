package dev.stayline.feature.workspace.worktree;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.WorktreeOperations.PullCheck;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * GitLab's REST API. A merge request goes from {@code own} to {@code upstream}, which may be the
 * same.
 */
record GitLab(ForgeCommand glab, ForgeProject own, ForgeProject upstream, String branch)
    implements Forge {

  private static String at(ForgeProject project) {
    return "projects/" + ForgeProject.encoded(project.path());
  }

  @Override
  public Optional<Found> latest() throws IOException, InterruptedException {
    JsonNode listed =
        glab.get(
                at(upstream)
                    + "/merge_requests?scope=all&per_page=1&source_branch="
                    + ForgeProject.encoded(branch))
            .path(0);
    if (!listed.isObject()) {
      return Optional.empty();
    }
    int number = listed.path("iid").asInt(0);
    JsonNode pipeline = glab.get(at(upstream) + "/merge_requests/" + number).path("head_pipeline");
    List<Job> jobs =
        pipeline.isObject()
            ? glab.get(
                    "projects/%d/pipelines/%d/jobs?per_page=100"
                        .formatted(
                            pipeline.path("project_id").asLong(0), pipeline.path("id").asLong(0)))
                .valueStream()
                .map(GitLab::jobOf)
                .toList()
            : List.of();
    String state = Json.text(listed, "state", "");
    return Optional.of(
        new Found(
            number,
            Json.text(listed, "title", ""),
            requireNonNullElse(Forge.webAddress(listed, "web_url"), ""),
            state.matches("merged|closed")
                ? state
                : listed.path("draft").asBoolean(false) ? "draft" : "open",
            Json.text(listed, "sha", ""),
            jobs));
  }

  private static Job jobOf(JsonNode job) {
    String state =
        switch (Json.text(job, "status", "")) {
          case "success" -> "passed";
          case "failed", "canceled" -> "failed";
          case "skipped", "manual" -> "skipped";
          default -> "pending";
        };
    return new Job(
        new PullCheck(Json.text(job, "name", ""), state, Forge.webAddress(job, "web_url")),
        job.path("id").asLong(0),
        "");
  }

  @Override
  public String open(String base, String title, String body, boolean draft)
      throws IOException, InterruptedException {
    ObjectNode request =
        Json.object()
            .put("source_branch", branch)
            .put("target_branch", base)
            .put("title", (draft ? "Draft: " : "") + title)
            .put("description", body);
    if (!own.equals(upstream)) {
      request.put("target_project_id", glab.get(at(upstream)).path("id").asLong(0));
    }
    return Json.text(glab.post(at(own) + "/merge_requests", request), "web_url", "");
  }

  @Override
  public String logOf(Job job) throws IOException, InterruptedException {
    return glab.textOrNothing(at(own) + "/jobs/" + job.id() + "/trace");
  }
}
