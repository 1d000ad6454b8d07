package dev.stayline.feature.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Guest;
import dev.stayline.boot.LineWire;
import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.TurnChanges;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.ListFiles;
import java.net.Socket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

@Tag("long")
class LargeRepositoryTest {
  @RegisterExtension final Rig rig = new Rig();

  private static String requests(Rig.Talk talk, int id, String method, String params) {
    return "{'id':%d,'method':'%s','params':{'sessionId':'%s'%s}}"
        .formatted(id, method, talk.id(), params);
  }

  @Test
  void withAHundredThousandFilesListSearchAndStatusAreBoundedCanBeCancelledAndDelayNoSession()
      throws Exception {
    // This git waits for the gate when it is asked to list untracked files or to find renames,
    // which a turn's snapshots never do.
    Rig.sh(
        rig.folder,
        """
        mkdir bin; real=$(command -v git)
        printf '#!/bin/sh\\ncase "$*" in *--directory*) ;; ls-files*--others*|status*--find-renames*) [ -e %s ] || exec sleep 617;; esac\\nexec %s "$@"\\n' "$PWD/gate" "$real" > bin/git; chmod +x bin/git; touch gate\
        """);
    var talk =
        rig.talkIn(
            "work",
            "repo; mkdir d; cd d; seq -w 100000 | xargs touch -d 2020-01-01; save; for f in 0*001; do echo needle > $f; done");

    JsonNode page = talk.call("workspace.list", "'path':'d','limit':1000000");
    assertThat(page.path("entries")).hasSize(5000);
    assertThat(
            talk.call("workspace.list", "'path':'d','cursor':" + page.path("nextCursor"))
                .at("/entries/0/name")
                .stringValue())
        .isEqualTo("005001");
    for (JsonNode bounded :
        List.of(
            talk.call("workspace.search", "'name':'d/','limit':10"),
            talk.call("workspace.search", "'text':'needle','limit':10"),
            talk.call("git.status", "'limit':10"))) {
      assertThat(bounded.findValues("path")).hasSize(10);
      assertThat(bounded.path("truncated").booleanValue()).isTrue();
    }

    Files.delete(rig.gate());
    var wire = rig.own(LineWire.open(rig));
    wire.send(
        requests(talk, 1, "git.status", ""),
        requests(talk, 2, "workspace.search", ",'text':'x'"),
        requests(talk, 3, "git.status", ""),
        requests(talk, 4, "git.status", ""),
        requests(talk, 5, "workspace.list", ",'path':'d'"));
    Callable<Long> running =
        () ->
            ProcessHandle.current()
                .descendants()
                .filter(each -> each.info().commandLine().orElse("").endsWith("sleep 617"))
                .count();
    Rig.eventually().until(running, count -> count == 4);

    assertThat(talk.ask("sh echo changed > d/000002"))
        .as("a turn, while all of this device's threads are busy")
        .isEqualTo("0");
    assertThat(talk.heard().first(TurnChanges.class).files())
        .extracting(FileDiff::path)
        .containsExactly("d/000002");
    assertThat(
            new Guest(rig, rig.remote(rig.token(Role.OBSERVER)), null)
                .call(WorkspaceOperations.LIST, new ListFiles(talk.id(), null, null, null, null))
                .entries())
        .hasSize(1);

    for (int id : List.of(5, 1, 2)) {
      wire.send("{'method':'$/cancel_request','params':{'requestId':%d}}".formatted(id));
      JsonNode reply = wire.next();
      assertThat(reply.path("id") + " " + reply.at("/error/data/code").stringValue())
          .isEqualTo(id + " cancelled");
    }
    Rig.eventually().until(running, count -> count == 2);

    try (Socket caller = new Web(rig).socket()) {
      String body = "{\"sessionId\":\"" + talk.id() + "\"}";
      caller
          .getOutputStream()
          .write(
              "POST /api/v1/git.status HTTP/1.1\r\n%s\r\nContent-Length: %d\r\n\r\n%s"
                  .formatted(Web.bearer(rig.token(Role.OWNER).token()), body.length(), body)
                  .getBytes(UTF_8));
      Rig.eventually().until(running, count -> count == 3);
    }
    Rig.eventually().atMost(Duration.ofSeconds(20)).until(running, count -> count == 2);
  }
}
