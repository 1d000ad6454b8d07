package dev.stayline.feature.workspace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.AccessOperations.AuditEntry;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.ReadDiff;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.BrowseFolders;
import dev.stayline.protocol.operation.WorkspaceOperations.CloseWorkspace;
import dev.stayline.protocol.operation.WorkspaceOperations.FindFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.FolderEntry;
import dev.stayline.protocol.operation.WorkspaceOperations.ListFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.OpenWorkspace;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.operation.WorkspaceOperations.WriteFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class WorkspaceTest {
  @RegisterExtension final Rig rig = new Rig();

  private static List<String> each(JsonNode list, String member) {
    return list.valueStream().map(item -> item.path(member).asString()).toList();
  }

  @Test
  void noPathLeadsOutsideOnAnyOperation() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "echo secret > ../secret; mkdir a ../work-too; echo in > a/f; ln -s .. up; ln -s ../../secret a/file; ln -s $PWD/../new dangling; ln -s /etc etc; ln -s $PWD/a/f fine; ln -s a near; ln -s loop loop");

    for (String path :
        List.of(
            "..",
            "../secret",
            "a/../../secret",
            "absent/../../secret",
            rig.folder + "/secret",
            rig.folder + "/work-too",
            "/",
            "up/secret",
            "a/file",
            "dangling",
            "etc/passwd",
            "near/../../secret")) {
      String at = "'path':'%s'".formatted(path);
      assertThat(
              List.of(
                  talk.refusal("workspace.read", at),
                  talk.refusal("workspace.stat", at),
                  talk.refusal("workspace.list", at),
                  talk.refusal("workspace.search", at + ",'text':'s'"),
                  talk.refusal("workspace.write", at + ",'text':'x','overwrite':true"),
                  talk.refusal("transfer.begin", at + ",'size':1")))
          .as(path)
          .containsOnly("outside-workspace");
    }
    for (String path : List.of("fine", "near/f", "a/../a/./f", talk.cwd() + "/a/f")) {
      assertThat(
              talk.call("workspace.read", "'path':'%s'".formatted(path)).path("text").stringValue())
          .isEqualTo("in\n");
    }
    assertThat(talk.call("workspace.search", "'text':'secret'").path("matches")).isEmpty();
    assertThat(
            Stream.of("absent", "a", "a/f/g", "loop", "x".repeat(300))
                .map(path -> talk.refusal("workspace.read", "'path':'%s'".formatted(path))))
        .containsExactly("ENOENT", "EISDIR", "ENOTDIR", "ELOOP", "ENAMETOOLONG");
    assertThat(rig.folder.resolve("secret")).hasContent("secret");
    assertThat(rig.folder.resolve("new")).doesNotExist();
  }

  @Test
  void aFolderThatIsSwappedForALinkOrAFifoMeanwhileNeitherLeaksNorHangs() throws Exception {
    var talk =
        rig.talkIn(
            "work",
            "mkdir real ../outside fifos; echo inside > real/f; echo secret > ../outside/f; ln -s ../outside link; mkfifo fifos/f");
    Path work = talk.cwd();
    var stop = new AtomicBoolean();
    try (var thread = Executors.newSingleThreadExecutor()) {
      var swapping =
          thread.submit(() -> {
            while (!stop.get()) {
              for (String name : List.of("real", "link", "fifos")) {
                Files.move(work.resolve(name), work.resolve("d"), StandardCopyOption.ATOMIC_MOVE);
                Files.move(work.resolve("d"), work.resolve(name), StandardCopyOption.ATOMIC_MOVE);
              }
            }
            return null;
          });
      var outcomes = new HashSet<String>();
      try {
        for (int i = 0; i < 1000 || !outcomes.containsAll(List.of("inside\n", "not-a-file")); i++) {
          outcomes.add(
              rig.client()
                  .call(
                      WorkspaceOperations.READ,
                      new ReadFile(talk.id(), null, "d/f", null, null, null))
                  .handle((read, failure) ->
                      failure == null
                          ? read.text()
                          : StaylineException.in(failure).orElseThrow().code())
                  .join());
        }
      } finally {
        stop.set(true);
      }
      swapping.get();
      assertThat(outcomes)
          .isSubsetOf("inside\n", "not-a-file", "outside-workspace", "ENOENT", "EIO");
    }
  }

  @Test
  void aSwappedRootIsRefusedEvenAfterARestartUntilItIsReopened() throws Exception {
    var talk = rig.talkIn("work", "echo first > f");
    String opened =
        rig.call(WorkspaceOperations.OPEN, new OpenWorkspace(talk.cwd().toString(), null))
            .workspaceId();
    var read = new ReadFile(null, opened, "f", null, null, null);
    Rig.sh(rig.folder, "mv work moved; mkdir work; echo second > work/f");

    assertThat(Rig.refusal(() -> rig.call(WorkspaceOperations.READ, read)).code())
        .isEqualTo("outside-workspace");
    rig.call(WorkspaceOperations.REOPEN, new WorkspaceRef(null, opened));
    assertThat(rig.call(WorkspaceOperations.READ, read).text()).isEqualTo("second\n");
    assertThat(
            new Guest(rig, rig.remote(rig.token(Role.OWNER)), null)
                .refusal(WorkspaceOperations.READ, read))
        .isEqualTo("not-found");
    rig.call(WorkspaceOperations.CLOSE, new CloseWorkspace(opened));
    assertThat(Rig.refusal(() -> rig.call(WorkspaceOperations.READ, read)).code())
        .isEqualTo("not-found");

    rig.restart();
    talk.get();
    assertThat(
            List.of(talk.refusal("workspace.read", "'path':'f'"), talk.refusal("git.status", "")))
        .containsOnly("outside-workspace");
    talk.call("workspace.reopen", "");
    assertThat(talk.call("workspace.read", "'path':'f'").path("text").stringValue())
        .isEqualTo("second\n");
  }

  @Test
  void aFifoOrADeviceIsListedButNeverOpened() throws Exception {
    var talk = rig.talkIn("work", "mkfifo pipe");
    String devices =
        rig.call(WorkspaceOperations.OPEN, new OpenWorkspace("/dev", true)).workspaceId();

    assertThat(talk.call("workspace.list", "").at("/entries/0/type").stringValue())
        .isEqualTo("special");
    assertThat(
            List.of(
                talk.refusal("workspace.read", "'path':'pipe'"),
                talk.refusal("workspace.stat", "'path':'pipe','checksum':true"),
                talk.refusal("workspace.write", "'path':'pipe','text':'','overwrite':true"),
                talk.refusal("transfer.receive", "'path':'pipe','channel':1"),
                Rig.refusal(() ->
                        rig.call(
                            WorkspaceOperations.READ,
                            new ReadFile(null, devices, "zero", null, null, null)))
                    .code()))
        .containsOnly("not-a-file");
    assertThat(talk.refusal("workspace.list", "'path':'pipe'")).isEqualTo("ENOTDIR");
  }

  @Test
  void ofWritersThatExpectOneVersionOneWinsAndAReaderSeesOnlyWholeFiles() throws Exception {
    var talk = rig.talkIn("work", "");
    String version =
        talk.call("workspace.write", "'path':'new/deep/f','text':''").path("version").stringValue();
    assertThat(talk.refusal("workspace.write", "'path':'new/deep/f','text':'blind'"))
        .isEqualTo("EEXIST");
    Path file = talk.cwd().resolve("new/deep/f");

    var writes =
        Stream.of("a", "b", "c", "d")
            .map(letter ->
                rig.client()
                    .call(
                        WorkspaceOperations.WRITE,
                        new WriteFile(
                            talk.id(),
                            null,
                            "new/deep/f",
                            letter.repeat(1 << 20),
                            version,
                            null,
                            null,
                            null))
                    .handle((_, failure) ->
                        failure == null
                            ? letter
                            : StaylineException.in(failure).orElseThrow().code()))
            .toList();
    while (!writes.stream().allMatch(CompletableFuture::isDone)) {
      assertThat(Files.readAllBytes(file).length).isIn(0, 1 << 20);
    }

    assertThat(
            writes.stream()
                .map(CompletableFuture::join)
                .filter(outcome -> !outcome.equals("version-conflict")))
        .containsExactly(Files.readString(file).substring(0, 1));
    assertThat(file.getParent().toFile().list()).containsExactly("f");
    assertThat(rig.audit())
        .extracting(AuditEntry::action)
        .containsExactly("file.written", "file.written");
  }

  @Test
  void aReadOnlyWorkspaceRefusesEveryWrite() throws Exception {
    rig.extraConfig = "workspace.read_only = ['%s/work/vendor']".formatted(rig.folder);
    var partly = rig.talkIn("work", "repo; mkdir vendor; echo a > vendor/f; ln -s vendor alias");
    var wholly =
        rig.follow(
            rig.call(
                    SessionOperations.CREATE,
                    new CreateSession(
                        "v1", partly.cwd().toString(), null, null, null, null, null, true))
                .sessionId());

    assertThat(
            List.of(
                wholly.refusal("workspace.write", "'path':'f','text':''"),
                wholly.refusal("transfer.begin", "'path':'f','size':0"),
                wholly.refusal("git.commit", "'message':'m'"),
                partly.refusal("workspace.write", "'path':'alias/g','text':''"),
                partly.refusal("git.commit", "'message':'m'")))
        .containsOnly("read-only");
    assertThat(wholly.call("workspace.read", "'path':'vendor/f'").path("text").stringValue())
        .isEqualTo("a\n");
    partly.call("workspace.write", "'path':'f','text':''");
  }

  @Test
  void othersThanOwnersStayInTheRootsAndOutOfGitsAndTheGatewaysOwnFolders() throws Exception {
    rig.extraConfig = "workspace.roots = ['%s']".formatted(rig.folder);
    var talk =
        rig.talkIn(".", "repo; mkdir b a; ln -s / out; ln -s .git/config alias; mkdir a/.git");
    String beyond = rig.call(SessionOperations.CREATE, new CreateSession("v1", "/usr")).sessionId();
    var driver = new Guest(rig, rig.remote(rig.token(Role.DRIVER)), null);

    for (String path : List.of(".git/config", "alias", "home/signing.key", "a/../home")) {
      assertThat(
              driver.refusal(WorkspaceOperations.STAT, new StatFile(talk.id(), null, path, null)))
          .as(path)
          .isEqualTo("outside-workspace");
      talk.call("workspace.stat", "'path':'%s'".formatted(path));
    }
    assertThat(
            List.of(
                driver.refusal(
                    WorkspaceOperations.LIST, new ListFiles(beyond, null, null, null, null)),
                driver.refusal(
                    WorkspaceOperations.VALIDATE, new OpenWorkspace(rig.folder + "/.git", null)),
                driver.refusal(WorkspaceOperations.BROWSE, new BrowseFolders("/", null, null)),
                driver.refusal(
                    WorkspaceOperations.WRITE,
                    new WriteFile(talk.id(), null, "b/.git", "gitdir: /", null, null, null, null))))
        .containsOnly("outside-workspace");
    assertThat(
            List.of(
                    driver.call(
                        WorkspaceOperations.SEARCH,
                        new FindFiles(talk.id(), null, "sign", null, null, null, null)),
                    driver.call(
                        GitOperations.DIFF, new ReadDiff(talk.id(), null, null, null, null, null)),
                    driver.call(
                        GitOperations.DIFF,
                        new ReadDiff(
                            talk.id(), null, null, null, null, List.of("home/signing.key"))))
                .toString())
        .doesNotContain("signing");
    assertThat(
            driver.call(WorkspaceOperations.BROWSE, new BrowseFolders(null, null, null)).folders())
        .extracting(FolderEntry::path)
        .containsExactly(rig.folder.toString());
    var page =
        driver.call(
            WorkspaceOperations.BROWSE, new BrowseFolders(rig.folder.toString(), null, null));
    assertThat(page.folders())
        .extracting(FolderEntry::name, FolderEntry::repository)
        .containsExactly(tuple("a", true), tuple("b", false));
    assertThat(page.parent()).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "repo;"})
  void aSearchLeavesOutWhatGitIgnoresAndLooksIntoInnerRepositories(String start) throws Exception {
    var talk =
        rig.talkIn(
            "work",
            start
                + """
                mkdir build src inner; printf 'build/\\n*.log\\n!keep.log\\n' > .gitignore; printf 'x\\r\\n  a Needle here\\r\\nneedle' > 'src/a b'
                for f in build/x x.log keep.log; do echo needle > $f; done; printf 'needle\\0' > binary; mkfifo pipe; printf 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!' > slow
                cd inner; repo; echo own > .gitignore; echo needle > own; echo needle > seen\
                """);

    JsonNode found = talk.call("workspace.search", "'text':'needle'").path("matches");
    assertThat(
            found
                .valueStream()
                .map(match ->
                    match.path("path").stringValue()
                        + ":"
                        + match.path("line")
                        + ":"
                        + match.path("text").stringValue()))
        .containsExactlyInAnyOrder(
            "inner/seen:1:needle",
            "keep.log:1:needle",
            "src/a b:2:a Needle here",
            "src/a b:3:needle");
    assertThat(talk.call("workspace.search", "'text':'Needle'").path("matches")).hasSize(1);
    assertThat(
            each(
                talk.call("workspace.search", "'name':'[.]log$','regex':true").path("matches"),
                "path"))
        .containsExactly("keep.log");
    assertThat(
            each(talk.call("workspace.search", "'name':'','path':'src'").path("matches"), "path"))
        .containsExactly("src/a b");
    assertThat(talk.refusal("workspace.search", "'text':'(','regex':true"))
        .isEqualTo("invalid-params");

    rig.limits("files_within = '3s'");
    rig.restart();
    talk.get();
    assertThat(
            talk.call("workspace.search", "'name':'slow','text':'(.*a){40}$','regex':true")
                .path("truncated")
                .booleanValue())
        .isTrue();
  }
}
