package dev.stayline.feature.workspace;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;

class ReviewTest {
  @RegisterExtension final Rig rig = new Rig();

  /** Returns the file at a path as git.diff shows it now, for a commit or a discard. */
  private static String shown(Rig.Talk talk, String path, String hunks) {
    JsonNode file =
        talk.call("git.diff", "")
            .path("files")
            .valueStream()
            .filter(each -> each.path("path").stringValue().equals(path))
            .findFirst()
            .orElseThrow();
    return "{'path':'%s','version':%s%s%s}"
        .formatted(
            path,
            file.path("version"),
            file.has("oldPath") ? ",'oldPath':" + file.path("oldPath") : "",
            hunks.isEmpty() ? "" : ",'hunks':" + hunks);
  }

  private static List<String> places(Rig.Talk talk) {
    return talk.call("review.get", "")
        .path("comments")
        .valueStream()
        .map(each ->
            "%s-%s%s"
                .formatted(
                    each.path("line"),
                    each.path("endLine"),
                    each.path("outdated").booleanValue() ? " changed" : ""))
        .toList();
  }

  @Test
  void commentsFollowTheirCodeAndGoToTheAgentOnceAsOnePrompt() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; printf 'void first() {\\r\\n  stop();\\r\\n}\\r\\nvoid second() {\\r\\n  stop();\\r\\n  log(```);\\r\\n}\\r\\n' > a.c; save");
    talk.call("review.comment", "'path':'a.c','line':5,'text':'Why stop?'");
    talk.call("review.comment", "'path':'a.c','line':6,'endLine':7,'text':'draft','commentId':'c'");
    talk.call(
        "review.comment", "'path':'a.c','line':6,'endLine':7,'text':'No logging','commentId':'c'");
    assertThat(Rig.refusal(() -> talk.call("review.comment", "'path':'a.c','line':8,'text':'x'")))
        .hasMessageContaining("only 7 lines");
    assertThat(talk.refusal("review.comment", "'path':'../x','line':1,'text':'x'"))
        .isEqualTo("outside-workspace");
    Rig.sh(talk.cwd(), "sed -i '1i one\\ntwo\\nthree' a.c");
    rig.restart();
    assertThat(places(talk)).containsExactly("8-8", "9-10");

    String prompt =
        talk.call("review.send", "'submissionId':'r'").path("submissionId").stringValue();
    talk.call("review.send", "'submissionId':'r'");
    talk.heard().endOf(prompt);
    assertThat(talk.refusal("review.send", "")).isEqualTo("not-found");
    assertThat(rig.received("session/prompt"))
        .singleElement()
        .extracting(sent -> sent.at("/params/prompt/0/text").stringValue())
        .asString()
        .endsWith(
            "a.c:8\n```\n  stop();\n```\nWhy stop?\n\na.c:9-10\n``````\n  log(```);\n}\n``````\nNo logging");

    Rig.sh(talk.cwd(), "sed -i -e 1d -e '8s/stop/goOn/' a.c");
    assertThat(places(talk))
        .as("the other stop() is not taken for it")
        .containsExactly("7-7 changed", "8-9");
    talk.call("session.delete", "");
    var again =
        rig.follow(
            rig.call(
                    SessionOperations.CREATE,
                    new CreateSession("v1", rig.folder + "/work", null, null, talk.id(), null))
                .sessionId());
    assertThat(places(again)).isEmpty();
  }

  @Test
  void hunksAreCommittedAndDiscardedExactlyAlsoWhereCodeRepeats() throws Exception {
    var talk =
        rig.talkIn(
            "work/app",
            """
            (cd ..; repo); yes "$(printf 'caf\\351\\r')" | head -60 | sed '10s/^/A/;30s/^/B/;50s/^/C/' > f; save; cp f ../old
            sed -i -e '11i one\\none' -e '31i two' -e '51i three' f\
            """);
    String added = "git %s -U0 -- f | grep -aE '^(@@|[+][a-z])' | cut -d@ -f1-3 | xargs";

    talk.call("git.commit", "'message':'m','files':[%s]".formatted(shown(talk, "f", "[2]")));
    assertThat(Rig.sh(talk.cwd(), added.formatted("show"))).isEqualTo("@@ -30,0 +31 +two\n");
    talk.call("git.discard", "'files':[%s]".formatted(shown(talk, "f", "[2]")));
    assertThat(Rig.sh(talk.cwd(), added.formatted("diff"))).isEqualTo("@@ -10,0 +11,2 +one +one\n");
    assertThat(talk.refusal("git.discard", "'files':[%s]".formatted(shown(talk, "f", "[2]"))))
        .isEqualTo("invalid-params");

    Rig.sh(talk.cwd(), "sed -i '1i later' f");
    talk.call("git.undiscard", "");
    assertThat(
            Rig.sh(talk.cwd(), "grep -an '^[lot]' f | xargs; grep -av '^[lot]' f | cmp - ../old"))
        .isEqualTo("1:later 12:one 13:one 34:two 55:three\n");
    Rig.sh(talk.cwd(), "echo 'f filter=crypt' > .gitattributes");
    assertThat(
            Rig.refusal(() ->
                talk.call(
                    "git.commit", "'message':'m','files':[%s]".formatted(shown(talk, "f", "[1]")))))
        .hasMessageContaining("under the filter crypt");
  }

  @Test
  void aDiscardIsUndoneToTheByteAfterARestartAndNeverTakesAnUnseenEdit() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            """
            repo; git config core.autocrlf input; seq 20 > moved; for f in edited deleted mode kept; do echo 0 > $f; done; save
            echo staged > edited; git add edited; printf 'a\\r\\nb' > edited; rm deleted; chmod +x mode; git mv moved renamed
            mkdir -p new/deep; head -c 9000000 /dev/urandom > 'new/deep/-ü *'; ln -s /etc/passwd link; echo mine > kept\
            """);
    String state =
        "git status -s 2>&1; git ls-files -s; find . -name .git -prune -o -printf '%p %m %l\\n' -type f -exec cksum {} ';' | sort";
    String before = Rig.sh(talk.cwd(), state);
    String files =
        Stream.of("edited", "deleted", "mode", "renamed", "new/deep/-ü *", "link")
            .map(path -> shown(talk, path, ""))
            .collect(joining(","));

    talk.call("git.discard", "'files':[%s]".formatted(files));
    assertThat(Rig.sh(talk.cwd(), "git status -s; ls | xargs"))
        .isEqualTo(" M kept\ndeleted edited kept mode moved\n");
    rig.restart();
    Rig.sh(talk.cwd(), "echo since > edited");
    assertThat(Rig.refusal(() -> talk.call("git.undiscard", "")))
        .hasMessageContaining("'edited' touch the same lines");
    Rig.sh(talk.cwd(), "echo 0 > edited");
    talk.call("git.undiscard", "");
    assertThat(Rig.sh(talk.cwd(), state)).isEqualTo(before);

    String seen = shown(talk, "kept", "");
    Rig.sh(talk.cwd(), "echo more >> kept");
    assertThat(talk.refusal("git.discard", "'files':[%s]".formatted(seen)))
        .isEqualTo("version-conflict");
    assertThat(talk.refusal("git.undiscard", "")).isEqualTo("not-found");
  }

  @Test
  void bothSidesOfAFileCanBeReadAndAHooksRefusalComesWhole() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; printf '\\0old' > p.png; save; printf '#!/bin/sh\\nseq 5000; exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/*");
    // No snapshot is taken ahead for a session that sleeps, so only the file has the new side.
    talk.call("session.sleep", "'force':true");
    Rig.sh(talk.cwd(), "printf '\\0new' > p.png");
    JsonNode file = talk.call("git.diff", "").at("/files/0");
    assertThat(
            Stream.of("beforeId", "afterId")
                .map(side ->
                    talk.call("git.blob", "'path':'p.png','id':" + file.path(side))
                        .path("base64")
                        .stringValue()))
        .containsExactly("AG9sZA==", "AG5ldw==");
    Rig.sh(talk.cwd(), "echo more >> p.png");
    assertThat(talk.refusal("git.blob", "'path':'p.png','id':" + file.path("afterId")))
        .isEqualTo("version-conflict");

    assertThat(Rig.refusal(() -> talk.call("git.commit", "'message':'m'")).getMessage().lines())
        .hasSize(5001)
        .contains("1", "5000");
  }

  @Test
  void aDiscardedHunkLeavesTheIndexAndAnUndoSparesAFileThatIsIgnoredNow() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "repo; seq 30 > f; save; sed -i '1s/$/x/;30s/$/x/' f; git add f; echo old > .env");
    talk.call("git.discard", "'files':[%s]".formatted(shown(talk, "f", "[1]")));
    assertThat(Rig.sh(talk.cwd(), "git show :f | head -1; grep x f")).isEqualTo("1\n30x\n");

    talk.call("git.discard", "'files':[%s]".formatted(shown(talk, ".env", "")));
    Rig.sh(talk.cwd(), "echo .env > .gitignore; echo real > .env");
    assertThat(talk.refusal("git.undiscard", "")).isEqualTo("version-conflict");
    assertThat(Rig.sh(talk.cwd(), "cat .env")).isEqualTo("real\n");
  }
}
