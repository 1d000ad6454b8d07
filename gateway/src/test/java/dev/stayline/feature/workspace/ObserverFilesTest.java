package dev.stayline.feature.workspace;

import static dev.stayline.feature.workspace.DiffAnswers.omitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class ObserverFilesTest {
  @RegisterExtension final Rig rig = new Rig();

  private static JsonNode call(Guest guest, Rig.Talk talk, String operation, String params) {
    return StaylineClient.waitFor(
        guest.connection.call(
            operation,
            Json.MAPPER
                .readTree("{" + params.replace('\'', '"') + "}")
                .asObject()
                .put("sessionId", talk.id())));
  }

  private static String refusalToRead(Guest guest, Rig.Talk talk, String path) {
    return guest.refusal(
        WorkspaceOperations.READ, new ReadFile(talk.id(), null, path, null, null, null));
  }

  private Guest watcher(Rig.Talk talk) {
    return new Guest(rig, rig.remote(rig.share(talk.id(), Role.OBSERVER)), null);
  }

  @Test
  void anObserverGetsNoFileThatGitIgnoresByAnyWay() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            repo; mkdir src keys inner; echo SECRET > was-tracked; echo open > src/a; echo open > .editorconfig; save
            echo SECRET > forced; git add forced; git commit -qm forced; echo SECRET2 >> forced
            for f in .env src/.env keys/k ':(top)odd.key' excluded global new-secret; do echo SECRET > "./$f"; done
            printf '.env\\nkeys/\\n*.key\\nforced\\n' > .gitignore; mkdir -p .git/info; echo excluded > .git/info/exclude
            echo global > ../ignore; git config core.excludesFile "$PWD/../ignore"
            ln -s .env link; ln -s keys folder-link; ln -s "$PWD/.env" src/absolute
            cd inner; repo; echo own > .gitignore; echo open > shown; echo SECRET > .env; save; echo SECRET > own
            """);
    talk.ask(
        "sh git rm -q --cached was-tracked; echo was-tracked >> .gitignore; echo new-secret >> .gitignore; echo SECRET3 | tee -a new-secret inner/.env > /dev/null");

    for (Guest observer :
        List.of(watcher(talk), new Guest(rig, rig.remote(rig.token(Role.OBSERVER)), null))) {
      for (String path :
          List.of(
              ".env",
              "./src/../.env",
              "src//.env/",
              talk.cwd() + "/.env",
              "keys/k",
              "keys",
              ":(top)odd.key",
              "excluded",
              "global",
              "forced",
              "link",
              "folder-link/k",
              "src/absolute",
              "inner/own",
              "inner/.env",
              "keys/absent")) {
        assertThat(refusalToRead(observer, talk, path)).as(path).isEqualTo("forbidden");
      }
      assertThat(
              Rig.refusal(
                      () -> call(observer, talk, "workspace.stat", "'path':'.env','checksum':true"))
                  .code())
          .isEqualTo("forbidden");
      assertThat(
              Rig.refusal(
                      () -> call(observer, talk, "workspace.search", "'path':'keys','text':'S'"))
                  .code())
          .isEqualTo("forbidden");
      assertThat(call(observer, talk, "workspace.list", "").findValuesAsString("name"))
          .containsExactly(".editorconfig", ".gitignore", "folder-link", "inner", "link", "src");
      assertThat(
              call(observer, talk, "workspace.search", "'text':'open'").findValuesAsString("path"))
          .containsExactlyInAnyOrder(".editorconfig", "src/a", "inner/shown");
      for (List<String> asked :
          List.of(
              List.of("workspace.search", "'text':'SECRET'"),
              List.of("git.diff", ""),
              List.of("git.diff", "'paths':['forced']"),
              List.of("git.diff", "'staged':true"),
              List.of("git.diff", "'commit':'HEAD'"),
              List.of("git.diff", "'base':'HEAD~1'"),
              List.of("session.diff", ""),
              List.of("session.diff", "'lastTurn':true"))) {
        assertThat(talk.call(asked.getFirst(), asked.getLast()).toString()).contains("SECRET");
        assertThat(call(observer, talk, asked.getFirst(), asked.getLast()).toString())
            .as("%s", asked)
            .doesNotContain("SECRET");
      }
      assertThat(omitted(call(observer, talk, "git.diff", "'staged':true"))).containsExactly(".");
      assertThat(call(observer, talk, "git.status", "").findValuesAsString("path"))
          .contains(".gitignore")
          .doesNotContain("forced", "was-tracked");
    }

    for (Role role : List.of(Role.OBSERVER, Role.DRIVER)) {
      var request =
          HttpRequest.newBuilder(
                  URI.create(rig.gateway().url() + "/api/v1/file?path=.env&sessionId=" + talk.id()))
              .header("Authorization", "Bearer " + rig.share(talk.id(), role).token());
      try (HttpClient http = HttpClient.newHttpClient()) {
        assertThat(http.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode())
            .isEqualTo(role == Role.DRIVER ? 200 : 403);
      }
    }
  }

  @Test
  void aFileStaysHiddenWhenItsRuleHasLeftTheDisk() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; mkdir svc; echo SECRET > svc/key; echo OTHER_SECRET > .env; git add svc/key; echo key > svc/.gitignore; echo .env > .gitignore; save");
    Guest observer = watcher(talk);
    talk.ask("sh rm -r svc; git commit -qam gone; echo other > .gitignore");

    assertThat(refusalToRead(observer, talk, ".env")).isEqualTo("forbidden");
    for (List<String> asked :
        List.of(
            List.of("git.diff", ""),
            List.of("git.diff", "'commit':'HEAD'"),
            List.of("git.diff", "'commit':'HEAD~1'"),
            List.of("git.diff", "'base':'HEAD~1'"),
            List.of("session.diff", ""))) {
      assertThat(talk.call(asked.getFirst(), asked.getLast()).toString()).contains("SECRET");
      assertThat(call(observer, talk, asked.getFirst(), asked.getLast()).toString())
          .as("%s", asked)
          .doesNotContain("SECRET");
    }
  }

  @Test
  void outsideARepositoryDotfilesAreHiddenAndInAnIgnoredFolderEverythingIs() throws Exception {
    var plain =
        rig.talkIn(
            "plain",
            "mkdir .aws app; for f in .env .aws/key secret.json notes; do echo text > $f; done; ln -s .env link; echo secret.json > .gitignore; cd app; repo; echo text > .editorconfig");
    Guest observer = watcher(plain);

    assertThat(Stream.of(".env", ".aws/key", "link", "secret.json"))
        .allMatch(path -> refusalToRead(observer, plain, path).equals("forbidden"));
    assertThat(call(observer, plain, "workspace.list", "").findValuesAsString("name"))
        .containsExactly("app", "link", "notes");
    assertThat(
            call(observer, plain, "workspace.search", "'text':'text'").findValuesAsString("path"))
        .containsExactlyInAnyOrder("notes", "app/.editorconfig");

    Rig.sh(plain.cwd(), "echo out > app/.gitignore");
    var ignored = rig.talkIn("plain/app/out", "echo text > f");
    assertThat(refusalToRead(watcher(ignored), ignored, "f")).isEqualTo("forbidden");
    assertThat(call(watcher(ignored), ignored, "workspace.search", "'text':'text'").path("matches"))
        .isEmpty();
  }
}
