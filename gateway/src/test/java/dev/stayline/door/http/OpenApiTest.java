package dev.stayline.door.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.stayline.boot.AccessLine;
import dev.stayline.boot.Features;
import dev.stayline.boot.Rig;
import dev.stayline.boot.StandIn;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.Event;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.HostOperations;
import dev.stayline.protocol.operation.Operation;
import io.swagger.v3.parser.OpenAPIV3Parser;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class OpenApiTest {
  @RegisterExtension final Rig rig = new Rig();
  private final HttpClient http = HttpClient.newHttpClient();
  private final Set<String> succeeded = new HashSet<>();
  private String token;
  private String pushService;
  private JsonNode document;

  @BeforeEach
  void fetchDocument() throws Exception {
    pushService = rig.own(new StandIn()).origin();
    rig.extraConfig =
        "notify.push_origins = ['%s']\nagents.locked.command = ['node', '%s']"
            .formatted(pushService, Rig.KIT.resolve("login-agent.mjs"));
    token = rig.token(Role.OWNER).token();
    document =
        Json.MAPPER.readTree(
            http.send(request("openapi.json").build(), HttpResponse.BodyHandlers.ofString())
                .body());
  }

  @AfterEach
  void closeClient() {
    http.shutdownNow();
  }

  private HttpRequest.Builder request(String route) {
    return HttpRequest.newBuilder(URI.create(rig.gateway().url() + "/api/v1/" + route))
        .header("Authorization", "Bearer " + token);
  }

  private List<?> violations(JsonNode schema, JsonNode value) {
    var whole = schema.deepCopy().asObject().set("components", document.path("components"));
    return SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
        .getSchema(whole)
        .validate(value);
  }

  /** Calls an operation, and holds the request and the response to the document. */
  private JsonNode post(String operation, String params) throws Exception {
    JsonNode sent = Json.MAPPER.readTree(params.replace('\'', '"'));
    var response =
        http.send(
            request(operation).POST(HttpRequest.BodyPublishers.ofString(sent.toString())).build(),
            HttpResponse.BodyHandlers.ofString());
    JsonNode declared = document.path("paths").path("/api/v1/" + operation).path("post");
    JsonNode schema =
        declared
            .path("responses")
            .path(response.statusCode() == 200 ? "200" : "default")
            .path("content")
            .path(response.headers().firstValue("content-type").orElseThrow())
            .path("schema");
    JsonNode body = Json.MAPPER.readTree(response.body());
    assertThat(violations(declared.at("/requestBody/content/application~1json/schema"), sent))
        .as(operation)
        .isEmpty();
    assertThat(violations(schema, body)).as(operation).isEmpty();
    assertThat(violations(schema, body.deepCopy().asObject().put("surplus", 1)))
        .as("the schema is strict")
        .isNotEmpty();
    if (response.statusCode() == 200) {
      succeeded.add(operation);
    }
    return body;
  }

  private void postReviewOperations(String w) throws Exception {
    JsonNode file = post("git.diff", w + "}").at("/files/0");
    post("git.blob", w + ",'path':'a','id':%s}".formatted(file.path("beforeId")));
    post(
        "git.discard", w + ",'files':[{'path':'a','version':%s}]}".formatted(file.path("version")));
    post("git.undiscard", w + "}");
    post("review.seen", w + ",'path':'a','id':%s}".formatted(file.path("afterId")));
    post("review.comment", w + ",'path':'a','line':1,'text':'t','commentId':'c'}");
    post("review.send", w + "}");
    post("session.wait", w + "}");
    post("review.get", w + "}");
    post("review.remove", w + ",'commentId':'c'}");
  }

  /** This gh knows one pull request, whose check has failed. The real one is in ship.test.mjs. */
  private void postShippingOperations(String w, Path repository) throws Exception {
    Rig.sh(
        repository,
        """
        git init -q --bare ../bare; git remote add origin https://github.com/o/r; git config remote.origin.pushurl ../bare
        echo c > a; save; mkdir -p ../bin; cat > ../bin/gh <<'END'; chmod +x ../bin/gh
        #!/bin/sh
        case $4 in *pulls*) echo '[{"number":1}]';; *) echo '{"statuses":[{"context":"ci","state":"failure"}]}';; esac
        END
        """);
    for (String operation :
        List.of(
            "git.push",
            "pull.open",
            "pull.get",
            "pull.fix",
            "session.wait",
            "worktree.update",
            "worktree.resolve",
            "session.wait")) {
      post(operation, w + "}");
    }
    Rig.sh(rig.follow("w").cwd(), "echo d > a; save");
    for (String operation :
        List.of("worktree.get", "worktree.merge", "session.archive", "session.unarchive")) {
      post(operation, w + "}");
    }
  }

  private void postFileOperations() throws Exception {
    Path repository = rig.talkIn("repo", "repo; echo a > a; save").cwd();
    String w = "{'sessionId':'w'";
    post("session.create", w + ",'agent':'v1','worktree':true,'cwd':'%s'}".formatted(repository));
    rig.follow("w").ask("sh echo b > a");
    post("workspace.write", w + ",'path':'b','text':'b\\n'}");
    for (String operation :
        List.of(
            "workspace.get",
            "workspace.reopen",
            "workspace.list",
            "git.status",
            "git.diff",
            "git.log",
            "git.branches",
            "session.diff",
            "session.events")) {
      post(operation, w + "}");
    }
    post("workspace.read", w + ",'path':'a'}");
    post("workspace.stat", w + ",'path':'a','checksum':true}");
    post("workspace.search", w + ",'text':'b'}");
    post("session.search", "{'query':'echo'}");
    for (String operation : List.of("transfer.abort", "transfer.finish")) {
      post(
          operation,
          w
              + ",'transferId':%s}"
                  .formatted(
                      post("transfer.begin", w + ",'path':'empty','size':0}").path("transferId")));
    }
    postReviewOperations(w);
    post("git.commit", w + ",'message':'m'}");
    postShippingOperations(w, repository);
    post("session.close", w + "}");
    post("worktree.list", "{}");
    post("worktree.remove", w + "}");
    String folder = "{'path':'%s'}".formatted(rig.folder);
    post("workspace.browse", folder);
    post("workspace.validate", folder);
    post(
        "workspace.close",
        "{'workspaceId':%s}".formatted(post("workspace.open", folder).path("workspaceId")));
  }

  @Test
  void anIndependentValidatorAcceptsTheDocument() {
    var parser = new OpenAPIV3Parser();
    var parsed = parser.readContents(document.toString(), null, null);
    assertThat(parsed.getMessages()).isEmpty();
    assertThat(parsed.getOpenAPI().getOpenapi()).startsWith("3.1");
    assertThat(parsed.getOpenAPI().getPaths().values())
        .extracting(path -> path.getPost().getOperationId())
        .containsExactlyInAnyOrderElementsOf(
            Features.operations().stream().map(Operation::name).toList());
    assertThat(
            parser
                .readContents(
                    document.toString().replace("\"responses\"", "\"answers\""), null, null)
                .getMessages())
        .as("it can refuse")
        .isNotEmpty();
  }

  @Test
  void realResponsesOfEveryOperationThatHttpCanCarryMatchIt() throws Exception {
    String s = "{'sessionId':'s'";
    post("session.create", s + ",'agent':'v1','cwd':'/'}");
    var talk = rig.follow("s");
    talk.ask("report");
    post("session.prompt", s + ",'text':'ask'}");
    post("session.prompt", s + ",'content':[{'type':'text','text':'next'}],'submissionId':'q'}");
    String requestId = talk.heard().first(RequestOpened.class).requestId();
    for (String operation :
        List.of(
            "session.get",
            "session.events",
            "session.presence",
            "session.seen",
            "session.release",
            "session.attach",
            "session.export",
            "session.authors",
            "session.policy.get")) {
      post(operation, s + "}");
    }
    for (String operation :
        List.of(
            "gateway.ping",
            "gateway.key",
            "gateway.status",
            "gateway.capabilities",
            "gateway.doctor",
            "agent.list",
            "session.list",
            "process.list",
            "module.list",
            "cluster.hosts",
            "cluster.sync",
            "gateway.metrics",
            "gateway.reload")) {
      post(operation, "{}");
    }
    post("queue.edit", s + ",'submissionId':'q','position':1}");
    post("queue.remove", s + ",'submissionId':'q'}");
    post("session.respond", s + ",'requestId':'%s','optionId':'go'}".formatted(requestId));
    talk.reach(SessionState.IDLE);
    post("session.wait", s + "}");
    post("session.transcript", s + "}");
    post("session.call", s + ",'method':'_quirks/echo','params':{'word':'w'}}");
    post("agent.describe", "{'agent':'needs-login'}");
    String agent = "{'agent':'needs-login'";
    post("login.options", agent + "}");
    JsonNode attempt = post("login.start", agent + ",'methodId':'page'}");
    while (!attempt.has("question")) {
      attempt =
          post("login.watch", agent + ",'revision':%s}".formatted(attempt.required("revision")));
    }
    post(
        "login.answer",
        agent
            + ",'attemptId':%s,'result':{'action':'decline'}}"
                .formatted(attempt.path("attemptId")));
    post("login.cancel", agent + "}");
    post("login.confirm", agent + "}");
    Files.writeString(rig.folder.resolve("agent.log.login"), "");
    post("agent.login", "{'agent':'needs-login','methodId':'page'}");
    post("agent.logout", "{'agent':'needs-login'}");
    postFileOperations();
    post("session.rename", s + ",'title':'T'}");
    String room = "{'roomId':" + post("room.create", s + "}").path("roomId");
    post("room.grant", room + ",'key':%s}".formatted(post("gateway.key", "{}").path("publicKey")));
    post("room.revoke", room + ",'grantId':1}");
    post("room.list", "{}");
    for (String operation : List.of("room.show", "room.rotate", "room.close", "receipt.verify")) {
      post(operation, room + "}");
    }
    post("session.configure", s + ",'setting':'fast','value':true}");
    post("token.create", "{'name':'n','role':'driver'}");
    post("session.policy.set", s + ",'rules':[{'action':'allow','command':'ls'}]}");
    post("policy.set", "{'rules':[{'action':'deny','kind':'edit','path':'a'}]}");
    post("policy.get", "{}");
    post("cluster.fit", "{'agent':'absent','cwd':'/'}");
    post("session.prune", "{'idleSeconds':0,'dryRun':true}");
    post("session.attend", s + ",'present':true}");
    post("push.subscribe", "{'endpoint':'%s/p',%s}".formatted(pushService, StandIn.BROWSER_KEYS));
    for (String operation : List.of("push.key", "push.test", "push.unsubscribe")) {
      post(operation, "{}");
    }
    post(
        "device.revoke",
        "{'deviceId':%s}".formatted(post("share.create", s + "}").path("deviceId")));
    JsonNode paired =
        post(
            "pairing.redeem",
            "{'name':'n','code':%s}".formatted(post("pairing.create", "{}").path("code")));
    post(
        "device.renew",
        "{'token':%s,'deviceId':%s,'nonce':'%s'}"
            .formatted(paired.path("token"), paired.path("deviceId"), "n".repeat(32)));
    post("device.reinstate", "{'deviceId':%s}".formatted(paired.path("deviceId")));
    post(
        "pairing.get",
        "{'pairingId':%s}".formatted(post("pairing.create", "{}").path("pairingId")));
    post("expose.set", "{'way':'lan','address':'127.0.0.2','port':%d}".formatted(Rig.freePort()));
    post("expose.off", "{}");
    post("device.list", "{'all':true}");
    post("audit.list", "{}");
    String owner = token;
    token = paired.path("token").stringValue();
    post("device.leave", "{}");
    token = owner;
    for (String operation :
        List.of(
            "session.cancel", "session.sleep", "session.close", "session.delete", "session.get")) {
      post(operation, s + "}");
    }
    assertThat(post("session.create", "{'agent':'logged-out','cwd':'/'}").has("agentError"))
        .isTrue();
    // Each feature's examples run in order. What is left is called with its line's parameters.
    String plain = rig.talk("v1").id();
    Path repository = Files.createDirectory(rig.folder.resolve("examples"));
    Rig.sh(repository, "repo; touch a; save");
    rig.installMemoryAgentAs("copilot");
    Rig.sh(rig.folder.resolve("bin"), "echo 'exit 1' > npm; chmod +x npm");
    post("agent.install", "{'agent':'codex'}");
    post("agent.install.get", "{'agent':'codex'}");
    Files.writeString(
        rig.folder.resolve("memory.outside.chat"),
        "{\"messages\":[{\"voice\":\"user\",\"text\":\"hello\"}]}");
    for (Path feature : Trees.children(Path.of("src/test/java/dev/stayline/feature"))) {
      Path examples = feature.resolve("examples.txt");
      ObjectNode last = Json.object().put("repository", repository.toString());
      for (String line :
          Files.exists(examples) ? Files.readAllLines(examples) : List.<String>of()) {
        String params = line.split(" +", 2)[1].replace("$", plain);
        for (String member : last.propertyNames()) {
          params = params.replace("@" + member, Json.text(last, member, ""));
        }
        JsonNode reply = post(line.split(" +", 2)[0], params);
        last.setAll(reply.asObject());
        reply.path("questions").forEach(question -> last.setAll(question.asObject()));
      }
    }
    post(
        "terminal.open",
        "{'sessionId':'%s','command':'node %s'}"
            .formatted(plain, Rig.KIT.resolve("dev-server.mjs")));
    JsonNode port =
        Rig.eventually()
            .until(
                () ->
                    post("preview.list", "{'sessionId':'%s'}".formatted(plain)).at("/ports/0/port"),
                JsonNode::isNumber);
    post("preview.open", "{'sessionId':'%s','port':%s}".formatted(plain, port));
    for (AccessLine line : AccessLine.all()) {
      if (!succeeded.contains(line.operation()) && !line.operation().equals("gateway.stop")) {
        post(line.operation(), line.about(plain));
      }
    }
    post("gateway.stop", "{}");

    assertThat(succeeded)
        .containsAll(
            Features.operations().stream()
                // These need several hosts.
                .filter(operation ->
                    !List.of(HostOperations.DRAIN, HostOperations.MOVE).contains(operation))
                .filter(operation -> !operation.summary().endsWith("Needs a connection."))
                .map(Operation::name)
                .toList());
  }

  @Test
  void aSessionStreamsAsServerSentEventsFromTheLastEventId() throws Exception {
    var talk = rig.talk("probe");
    talk.ask("flood 3000");
    var response =
        http.send(
            request("session.events?after=1&sessionId=" + talk.id())
                .header("Last-Event-ID", "5")
                .build(),
            HttpResponse.BodyHandlers.ofLines());
    assertThat(response.headers().firstValue("content-type")).hasValue("text/event-stream");
    talk.ask("live");

    var lines = response.body().filter(line -> !line.isEmpty() && !line.equals(":")).iterator();
    for (Event event : talk.heard().events().stream().skip(5).toList()) {
      assertThat(lines.next()).isEqualTo("id: " + event.seq());
      assertThat(lines.next()).isEqualTo("data: " + new String(Json.bytes(event), UTF_8));
    }
    assertThat(
            http.send(
                    request("session.events?sessionId=none").build(),
                    HttpResponse.BodyHandlers.ofString())
                .statusCode())
        .isEqualTo(404);
    assertThat(
            http.send(
                    request("session.events?sessionId=a&after=x").build(),
                    HttpResponse.BodyHandlers.ofString())
                .statusCode())
        .isEqualTo(400);
  }
}
