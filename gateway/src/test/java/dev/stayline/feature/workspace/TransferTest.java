package dev.stayline.feature.workspace;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.boot.Guest;
import dev.stayline.boot.Rig;
import dev.stayline.boot.Web;
import dev.stayline.client.DataChannel;
import dev.stayline.client.Transfers;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.EventData.TurnStarted;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.TransferOperations;
import dev.stayline.protocol.operation.TransferOperations.BeginUpload;
import dev.stayline.protocol.operation.TransferOperations.SendUpload;
import dev.stayline.protocol.operation.TransferOperations.UploadRef;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.operation.WorkspaceOperations.OpenWorkspace;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import dev.stayline.protocol.proof.Chain;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class TransferTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Web web = new Web(rig);

  private static final class Cut extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private Transfers transfers(Rig.Talk talk, Transfers.Progress progress) {
    return new Transfers(rig.newClient(), new WorkspaceRef(talk.id(), null), progress);
  }

  private Path randomFile(Path file, int size) throws IOException {
    byte[] bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return Files.write(file, bytes);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 3_000_000})
  void aFileGoesUpAndComesDownIdenticalAndKeepsTheModeOfWhatItReplaces(int size) throws Exception {
    var talk = rig.talkIn("work", "echo old > 'é f'; chmod 750 'é f'");
    Path source = randomFile(rig.folder.resolve("source"), size);
    var transfers = transfers(talk, (_, _) -> {});

    assertThat(Rig.refusal(() -> transfers.push(source, "é f", false)).code()).isEqualTo("EEXIST");
    FileStat pushed = transfers.push(source, "é f", true);
    assertThat(transfers.push(source, "é f", false))
        .as("the same again changes nothing")
        .isEqualTo(pushed);
    assertThat(transfers.pull("é f", rig.folder.resolve("back"))).isEqualTo(pushed);

    assertThat(rig.folder.resolve("back")).hasSameBinaryContentAs(source).isExecutable();
    assertThat(pushed.mode()).isEqualTo("750");
    assertThat(transfers.push(rig.folder.resolve("back"), "new", false).mode()).startsWith("7");
    assertThat(rig.home.folder().resolve("uploads")).isEmptyDirectory();
  }

  @Test
  void aCutDownloadLeavesNothingUnderItsNameAndGoesOnAndOneThatChangesIsRefused() throws Exception {
    var talk = rig.talkIn("work", "");
    Path source = randomFile(talk.cwd().resolve("f"), 5_000_000);
    Path target = rig.folder.resolve("f");
    var seen = new ArrayList<Long>();

    assertThatThrownBy(() ->
            transfers(
                    talk,
                    (bytes, _) -> {
                      if (bytes > 2_000_000) {
                        throw new Cut();
                      }
                    })
                .pull("f", target))
        .isInstanceOf(Cut.class);
    assertThat(target).doesNotExist();
    transfers(talk, (bytes, _) -> seen.add(bytes)).pull("f", target);
    assertThat(seen.getFirst()).isGreaterThan(2_000_000);
    assertThat(target).hasSameBinaryContentAs(source);

    assertThat(
            Rig.refusal(() ->
                    transfers(talk, (bytes, _) -> source.toFile().setLastModified(bytes))
                        .pull("f", rig.folder.resolve("torn")))
                .code())
        .isEqualTo("version-conflict");
    assertThat(rig.folder.toFile().list()).noneMatch(name -> name.matches("torn|.*part"));
  }

  @Test
  void anUploadThatIsDamagedTooLongOrAnothersNeverGetsItsName() throws Exception {
    rig.limits("upload = '1KiB'");
    var talk = rig.talkIn("work", "");
    var guest = new Guest(rig);
    String id =
        guest
            .call(
                TransferOperations.BEGIN,
                new BeginUpload(talk.id(), null, "f", 4L, Chain.hash("good"), null, null, null))
            .transferId();
    var ref = new UploadRef(talk.id(), null, id);
    Supplier<DataChannel> open =
        () ->
            guest
                .connection
                .openToGateway(
                    TransferOperations.SEND,
                    channel -> new SendUpload(talk.id(), null, id, 0L, channel))
                .join();

    assertThat(guest.refusal(TransferOperations.FINISH, ref)).isEqualTo("invalid-request");
    assertThat(
            new Guest(rig, rig.remote(rig.token(Role.OWNER)), null)
                .refusal(TransferOperations.ABORT, ref))
        .isEqualTo("not-found");
    DataChannel stalled = open.get();
    DataChannel tooLong = open.get();
    assertThat(stalled.receive()).isEqualTo(new DataChannel.Closed("cancelled"));
    tooLong.send("good!".getBytes(UTF_8));
    assertThat(tooLong.receive()).isEqualTo(new DataChannel.Closed("too-large"));
    DataChannel damaged = open.get();
    damaged.send("goof".getBytes(UTF_8));
    assertThat(damaged.receive()).isEqualTo(new DataChannel.Closed(""));

    assertThat(guest.refusal(TransferOperations.FINISH, ref)).isEqualTo("checksum-mismatch");
    assertThat(talk.refusal("transfer.begin", "'path':'f','size':1025")).isEqualTo("too-large");
    assertThat(talk.cwd()).isEmptyDirectory();
  }

  @Test
  void anUploadReachesAnotherFileSystemWhole() throws Exception {
    Assumptions.assumeTrue(
        Files.isWritable(Path.of("/dev/shm")), "This needs /dev/shm as a second file system");
    Path elsewhere = Files.createTempDirectory(Path.of("/dev/shm"), "stayline-test");
    rig.own(() -> Trees.delete(elsewhere));
    Path source = randomFile(rig.folder.resolve("source"), 1_000_000);
    String id =
        rig.call(WorkspaceOperations.OPEN, new OpenWorkspace(elsewhere.toString(), null))
            .workspaceId();

    new Transfers(rig.client(), new WorkspaceRef(null, id), (_, _) -> {}).push(source, "f", false);

    assertThat(elsewhere.resolve("f")).hasSameBinaryContentAs(source);
    assertThat(elsewhere.toFile().list()).containsExactly("f");
  }

  @Test
  void overHttpAFileIsPutInPartsAndGotInRanges() throws Exception {
    var talk = rig.talkIn("work", "");
    String token = Web.bearer(rig.token(Role.DRIVER).token());
    String route = " /api/v1/file?sessionId=" + talk.id() + "&path=d/a%22%0D%0A;b.html";
    String put = "PUT" + route + "&sha256=" + Chain.hash("0123456789");

    try (Socket cut = web.socket()) {
      cut.getOutputStream()
          .write(
              "PUT%s HTTP/1.1\r\n%s\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
                  .formatted(route, token)
                  .getBytes(UTF_8));
      assertThat(Web.read(cut.getInputStream()).status()).isEqualTo(100);
    }
    Rig.eventually()
        .alias("an upload that nobody can resume is dropped")
        .until(() -> Trees.children(rig.home.folder().resolve("uploads")).isEmpty());
    var first = web.send(put, "0123", token, "Content-Range: bytes 0-3/10");
    assertThat(List.of(first.status(), first.json().path("offset").intValue()))
        .containsExactly(202, 4);
    assertThat(talk.cwd()).isEmptyDirectory();
    rig.restart();
    assertThat(web.send(put, "56789", token, "Content-Range: bytes 5-9/10").code())
        .isEqualTo("invalid-params");
    assertThat(web.send(put, "456789", token, "Content-Range: bytes 4-9/10").code())
        .isEqualTo("200");

    var whole = web.send("GET" + route, "", token);
    String tag = whole.head().replaceFirst("(?s).*etag: (\\S+).*", "$1");
    assertThat(whole.body()).isEqualTo("0123456789");
    assertThat(whole.head())
        .contains(
            "application/octet-stream",
            "attachment; filename*=UTF-8''a%22%0D%0A%3Bb.html",
            "nosniff");
    for (var range : Map.of("2-4", "234", "7-", "789", "-2", "89", "8-99", "89").entrySet()) {
      var part =
          web.send("GET" + route, "", token, "Range: bytes=" + range.getKey(), "If-Range: " + tag);
      assertThat(part.status() + part.body()).isEqualTo("206" + range.getValue());
    }
    assertThat(web.send("GET" + route, "", token, "Range: bytes=2-4", "If-Range: \"older\"").body())
        .hasSize(10);
    assertThat(web.send("GET" + route, "", token, "Range: bytes=10-").head())
        .contains(" 416 ", "bytes */10");
    assertThat(web.send("HEAD" + route, "", token))
        .matches(reply -> reply.head().contains("content-length: 10") && reply.body().isEmpty());
    assertThat(
            List.of(
                web.send("PUT" + route, "x", token).code(),
                web.send("PUT" + route, "x", token, "If-Match: \"older\"").code(),
                web.send("PUT" + route, "x", token, "If-Match: " + tag).code(),
                web.send("PUT" + route, "x", Web.bearer(rig.token(Role.OBSERVER).token())).code(),
                web.send("GET" + route + "/../../..", "", token).code()))
        .containsExactly("EEXIST", "version-conflict", "200", "forbidden", "outside-workspace");
  }

  @Test
  void overHttpABodyBeyondAnyMessageIsStreamedBothWaysUntilItsDeviceIsRevoked() throws Exception {
    rig.limits("client_message = '64KiB'");
    var talk = rig.talkIn("work", "");
    Path source = randomFile(rig.folder.resolve("source"), 40_000_000);
    var device = rig.token(Role.DRIVER);
    var request =
        HttpRequest.newBuilder(
                URI.create(rig.gateway().url() + "/api/v1/file?path=f&sessionId=" + talk.id()))
            .header("Authorization", "Bearer " + device.token());
    try (var http = HttpClient.newHttpClient()) {
      assertThat(
              http.send(
                      request
                          .copy()
                          .expectContinue(true)
                          .PUT(HttpRequest.BodyPublishers.ofFile(source))
                          .build(),
                      HttpResponse.BodyHandlers.ofString())
                  .body())
          .contains(Chain.hash(source));
      assertThat(
              Files.mismatch(
                  http.send(
                          request.build(),
                          HttpResponse.BodyHandlers.ofFile(rig.folder.resolve("back")))
                      .body(),
                  source))
          .isEqualTo(-1);

      InputStream body =
          http.send(request.build(), HttpResponse.BodyHandlers.ofInputStream()).body();
      rig.call(AccessOperations.REVOKE, new RevokeDevice(device.deviceId()));
      assertThatThrownBy(body::readAllBytes).isInstanceOf(IOException.class);
    }
  }

  @Test
  void attachmentsReachEachAgentInAFormThatItTakesAndAreJournalledAsTheyWereSent()
      throws Exception {
    var talk = rig.talk("v1");
    String blocks =
        """
        [{'type':'text','text':'look'},{'type':'image','mimeType':'image/png','data':'AAEC'},
         {'type':'resource','resource':{'uri':'attachment:a%20b.txt','text':'words'}},
         {'type':'resource','resource':{'uri':'attachment:..%2F..%2Fx.zip','blob':'AAEC'}},
         {'type':'resource','resource':{'uri':'file:///p.png','mimeType':'image/png','blob':'AAEC'}},{'type':'audio','mimeType':'audio/wav','data':'AAEC'}]\
        """;
    talk.heard()
        .endOf(
            talk.call("session.prompt", "'content':" + blocks).path("submissionId").stringValue());

    JsonNode prompt = rig.received("session/prompt").getFirst().at("/params/prompt");
    assertThat(prompt.findValuesAsString("type"))
        .containsExactly("text", "image", "text", "resource_link", "image", "resource_link");
    assertThat(prompt.at("/2/text").stringValue()).contains("a b.txt", "words");
    assertThat(Path.of(URI.create(prompt.at("/3/uri").stringValue())))
        .hasParent(rig.home.folder().resolve("sessions/" + talk.id() + "/attachments"))
        .hasBinaryContent(new byte[] {0, 1, 2});
    assertThat(Json.tree(talk.heard().first(TurnStarted.class).content()))
        .isEqualTo(Json.MAPPER.readTree(blocks.replace('\'', '"')));
  }
}
