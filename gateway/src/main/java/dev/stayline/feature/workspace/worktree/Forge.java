package dev.stayline.feature.workspace.worktree;

import dev.stayline.ground.git.Git;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.WorktreeOperations.PullCheck;
import dev.stayline.protocol.operation.WorktreeOperations.PullRequest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The pull requests of one branch, reached through the forge's own command. Every method blocks.
 */
sealed interface Forge permits GitHub, GitLab {
  /** A check, with the {@code id} of its log if it has one. */
  record Job(PullCheck check, @Nullable Long id, String summary) {}

  /** A pull request, with the jobs behind its checks. */
  record Found(int number, String title, String url, String state, String head, List<Job> jobs) {
    PullRequest pull() {
      return new PullRequest(number, title, url, state, jobs.stream().map(Job::check).toList());
    }
  }

  Optional<Found> latest() throws IOException, InterruptedException;

  /** Returns the new one's address. */
  String open(String base, String title, String body, boolean draft)
      throws IOException, InterruptedException;

  /** Returns nothing but an empty text if it cannot be read. */
  String logOf(Job job) throws IOException, InterruptedException;

  /** A host that has neither name is tried with whichever command has a login there. */
  static Optional<Forge> find(Git git, ForgeProject own, ForgeProject upstream, String branch)
      throws IOException, InterruptedException {
    Optional<ForgeCommand> gh = ForgeCommand.find("gh", git, own.host());
    Optional<ForgeCommand> glab = ForgeCommand.find("glab", git, own.host());
    if (gh.isPresent() && (own.host().equals("github.com") || gh.get().isLoggedIn())) {
      return Optional.of(new GitHub(gh.get(), own, upstream, branch));
    }
    return glab.isPresent() && (own.host().equals("gitlab.com") || glab.get().isLoggedIn())
        ? Optional.of(new GitLab(glab.get(), own, upstream, branch))
        : Optional.empty();
  }

  /** A page shows it as a link, and whoever posts a check chooses it. */
  static @Nullable String webAddress(JsonNode fields, String name) {
    String url = Json.text(fields, name, "");
    return url.matches("https?://\\S+") ? url : null;
  }
}
