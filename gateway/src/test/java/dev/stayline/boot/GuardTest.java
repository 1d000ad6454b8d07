package dev.stayline.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.Endpoint;
import dev.stayline.door.acp.AcpClient;
import dev.stayline.protocol.AgentCredential;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.RevokeDevice;
import dev.stayline.protocol.operation.ConnectionOperations;
import dev.stayline.protocol.operation.ConnectionOperations.Claim;
import dev.stayline.protocol.operation.ConnectionOperations.Switch;
import dev.stayline.protocol.operation.EventOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GitOperations;
import dev.stayline.protocol.operation.GitOperations.ReadLog;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SearchOperations;
import dev.stayline.protocol.operation.SearchOperations.SearchSessions;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

/** Walks the whole catalogue, on every door, as every kind of caller. */
class GuardTest {
  private static final List<String> REFUSALS =
      List.of("unauthenticated", "forbidden", "not-available");

  /** Passes every guard and fails the check of parameters that follows, and so changes nothing. */
  private static final String HARMLESS = "{'noSuchParameter':1}";

  /** Returns the code and the message of a failure, or the result. */
  private interface Door {
    String call(String operation, String params) throws Exception;
  }

  @RegisterExtension final Rig rig = new Rig();
  private final Web web = new Web(rig);
  private final List<AccessLine> lines = AccessLine.all();

  private List<Door> doors(String token) {
    return List.of(
        (operation, params) -> {
          var reply = web.call(operation, params, Web.bearer(token));
          return reply.status() == 200
              ? reply.body()
              : reply.code() + " " + reply.json().path("detail");
        },
        socket(new Endpoint.Remote(URI.create(rig.gateway().url()), token)));
  }

  private Door socket(Endpoint endpoint) {
    var connection = new Guest(rig, endpoint, null).connection;
    return (operation, params) ->
        connection
            .call(operation, Json.MAPPER.readTree(params.replace('\'', '"')))
            .handle((result, failure) ->
                StaylineException.in(failure)
                    .map(why -> why.code() + " " + why.getMessage())
                    .orElse(String.valueOf(result)))
            .join();
  }

  @Test
  void everyOperationHasItsLine() {
    assertThat(lines)
        .extracting(AccessLine::operation)
        .containsExactlyElementsOf(Features.operations().stream().map(Operation::name).toList());
    assertThat(rig.call(GatewayOperations.CAPABILITIES, None.NONE).capabilities())
        .flatExtracting(Capability::operations)
        .containsExactlyInAnyOrderElementsOf(lines.stream().map(AccessLine::operation).toList());
  }

  @Test
  void withNoTokenOrARevokedOneOnlyRedeemingACodeIsOpen() throws Exception {
    String id = rig.talk("probe").id();
    var revoked = rig.token(Role.OWNER);
    rig.call(AccessOperations.REVOKE, new RevokeDevice(revoked.deviceId()));

    for (String token : Arrays.asList(null, revoked.token(), "stl_guess")) {
      for (AccessLine line : lines) {
        assertThat(web.call(line.operation(), line.about(id), Web.bearer(token)).code())
            .as(line.operation())
            .isEqualTo(
                switch (line.operation()) {
                  case "pairing.redeem" -> "invalid-code";
                  case "device.renew" -> "invalid-params";
                  default -> "unauthenticated";
                });
      }
      for (String route :
          List.of(
              "/rpc",
              "/acp",
              "/acp?agent=probe",
              "/api/v1/openapi.json",
              "/api/v1/file?path=f&sessionId=" + id,
              "/api/v1/session.events?sessionId=" + id,
              "/api/v1/pairing.redeem/../session.list",
              "/mcp",
              "/metrics")) {
        assertThat(web.send("GET " + route, "", Web.bearer(token), Web.UPGRADE).code())
            .as(route)
            .isEqualTo("unauthenticated");
      }
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRoleReachesItsOperationsAndNoOthers(Role role) throws Exception {
    String id = rig.talk("probe").id();
    for (Door door : doors(rig.token(role).token())) {
      for (AccessLine line : lines) {
        assertThat(door.call(line.operation(), line.admits(role) ? HARMLESS : line.about(id)))
            .as(line.operation())
            .startsWith(line.admits(role) ? "invalid-params" : "forbidden");
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OBSERVER", "DRIVER"})
  void aShareLinkReachesItsOwnSessionAndCannotTellAnotherFromNone(Role role) throws Exception {
    var other = rig.talk("probe");
    other.ask("classified");
    long before = other.get().lastSeq();
    String own = rig.talk("probe").id();

    for (Door door : doors(rig.share(own, role).token())) {
      for (AccessLine line : lines) {
        String atHome = door.call(line.operation(), line.about(own));
        assertThat(atHome).as(line.operation()).doesNotContain(other.id(), "classified");
        if (line.links().equals("no") || !line.admits(role)) {
          assertThat(atHome)
              .as(line.operation())
              .startsWith(line.links().equals("no") ? "not-available" : "forbidden");
        } else if (line.links().equals("room")) {
          assertThat(atHome).as(line.operation()).contains("only its own session's room");
        } else {
          assertThat(REFUSALS).as(line.operation()).noneMatch(atHome::startsWith);
        }
        if (line.params().contains("$")) {
          assertThat(door.call(line.operation(), line.about(other.id())))
              .as(line.operation())
              .matches("(not-available|forbidden) .*")
              .isEqualTo(door.call(line.operation(), line.about("absent")));
        }
      }
      assertThat(door.call("some-module.method", "{}")).startsWith("not-available");
    }
    assertThat(other.get().lastSeq()).isEqualTo(before);
  }

  @Test
  void anAgentReachesOnlyWhatIsOpenToAgentsAndCannotTellAnotherSessionFromNone() throws Exception {
    var other = rig.talk("probe");
    other.ask("classified");
    long before = other.get().lastSeq();
    var own = rig.talk("v1");
    var credential =
        Json.MAPPER.readValue(Path.of(own.ask("env STAYLINE_AGENT")), AgentCredential.class);
    Door door = socket(new Endpoint.Remote(URI.create(credential.url()), credential.token()));

    for (AccessLine line : lines) {
      assertThat(door.call(line.operation(), line.agents() ? HARMLESS : line.about(own.id())))
          .as(line.operation())
          .startsWith(line.agents() ? "invalid-params" : "not-available");
      // A session is created by its folder, and not asked for by its id.
      if (line.agents()
          && line.params().contains("$")
          && !line.operation().equals("session.create")) {
        assertThat(door.call(line.operation(), line.about(other.id())))
            .as(line.operation())
            .startsWith("not-available")
            .isEqualTo(door.call(line.operation(), line.about("absent")));
      }
    }
    assertThat(door.call("session.prompt", "{'sessionId':'%s','text':'x'}".formatted(own.id())))
        .startsWith("not-available");
    assertThat(
            door.call("session.list", "{}") + door.call("session.search", "{'query':'classified'}"))
        .contains(own.id())
        .doesNotContain(other.id());
    assertThat(door.call("some-module.method", "{}")).startsWith("not-available");
    for (String route : List.of("/metrics", "/api/v1/file?path=agent.log&sessionId=" + own.id())) {
      try (var http = HttpClient.newHttpClient()) {
        var request =
            HttpRequest.newBuilder(URI.create(credential.url() + route))
                .header("Authorization", "Bearer " + credential.token());
        assertThat(http.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode())
            .as(route)
            .isEqualTo(403);
      }
    }
    assertThat(other.get().lastSeq()).isEqualTo(before);
  }

  @Test
  void aShareLinkHearsNothingOfOtherSessionsAndCannotSwitchToOne() throws Exception {
    var own = rig.talk("probe");
    var link = rig.share(own.id(), Role.DRIVER);
    var guest = new Guest(rig, rig.remote(link), null).attach(own.id());
    guest.call(EventOperations.WATCH, None.NONE);

    var other = rig.talk("probe");
    other.ask("classified");
    new Guest(rig)
        .attach(other.id())
        .call(ConnectionOperations.CLAIM, new Claim(other.id(), 1, null));
    assertThat(guest.refusal(ConnectionOperations.SWITCH, new Switch(other.id(), null, null, true)))
        .isEqualTo("not-available");
    assertThat(
            web.send(
                    "GET /api/v1/session.events?sessionId=" + other.id(),
                    "",
                    Web.bearer(link.token()))
                .code())
        .isEqualTo("not-available");
    assertThat(
            web.send(
                    "GET /api/v1/session.events?sessionId=" + own.id(),
                    "",
                    Web.bearer(link.token()))
                .code())
        .isEqualTo("200");
    assertThat(
            web.send(
                    "GET /api/v1/file?path=f&sessionId=" + other.id(), "", Web.bearer(link.token()))
                .code())
        .isEqualTo("not-available");
    assertThat(
            guest.refusal(
                SearchOperations.SEARCH, new SearchSessions("classified", other.id(), null, null)))
        .isEqualTo("not-available");
    assertThat(guest.refusal(WorkspaceOperations.GET, new WorkspaceRef(null, "w")))
        .isEqualTo("not-available");
    assertThat(
            guest.refusal(
                GitOperations.LOG,
                new ReadLog(own.id(), null, "stayline/" + other.id(), null, null, null)))
        .isEqualTo("not-available");
    own.ask("still here");

    guest.awaitText(EventOperations.CHANGED, "still here");
    guest.awaitText(EventOperations.APPENDED, "still here");
    assertThat(guest.notifications.toString()).doesNotContain(other.id(), "classified");
    assertThat(guest.call(ConnectionOperations.CLAIM, new Claim(own.id(), null, null)).generation())
        .isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"OBSERVER,false", "OBSERVER,true", "DRIVER,true", "DRIVER,false", "OWNER,false"})
  void theAcpDoorHasTheSameGuards(Role role, boolean shared) {
    String own = rig.talk("v1").id();
    String other = rig.talk("v1").id();
    var editor =
        AcpClient.connect(
            rig, "v1", shared ? rig.share(own, role).token() : rig.token(role).token());
    Function<JsonNode, String> code = reply -> reply.at("/error/data/code").stringValue("ok");
    String writing = role == Role.OBSERVER ? "forbidden" : "ok";

    assertThat(editor.initialized.has("protocolVersion")).isTrue();
    assertThat(editor.call("session/list", Map.of()).join().at("/result/sessions"))
        .hasSize(shared ? 1 : 2);
    assertThat(code.apply(editor.create().join())).isEqualTo(shared ? "not-available" : writing);
    assertThat(
            code.apply(
                editor
                    .call(
                        "session/new",
                        Map.of(
                            "cwd",
                            "/",
                            "mcpServers",
                            List.of(Map.of("name", "n", "command", "/bin/true"))))
                    .join()))
        .isEqualTo(shared ? "not-available" : role == Role.OWNER ? "ok" : "forbidden");
    for (String id : List.of(own, other)) {
      boolean barred = shared && id.equals(other);
      assertThat(code.apply(editor.call("session/resume", Map.of("sessionId", id)).join()))
          .isEqualTo(barred ? "not-available" : "ok");
      assertThat(code.apply(editor.load(id))).isEqualTo(barred ? "not-available" : "ok");
      assertThat(code.apply(editor.prompt(id, "hi").join()))
          .isEqualTo(barred ? "not-found" : writing);
      for (String method : List.of("session/set_mode", "session/set_config_option")) {
        assertThat(
                code.apply(
                    editor
                        .call(
                            method,
                            Map.of(
                                "sessionId",
                                id,
                                "modeId",
                                "ask",
                                "configId",
                                "mode",
                                "value",
                                "ask"))
                        .join()))
            .isEqualTo(barred && role == Role.DRIVER ? "not-available" : writing);
      }
    }
  }

  @Test
  void onlyAnOwnerLeavesTheRootsOrNamesACommand() throws Exception {
    Path root = Files.createDirectory(rig.folder.resolve("root"));
    Files.createDirectory(rig.folder.resolve("root-too"));
    Files.createSymbolicLink(root.resolve("out"), rig.folder);
    rig.extraConfig = "workspace.roots = ['%s', '%s']".formatted(root, rig.home.folder());
    String driver = Web.bearer(rig.token(Role.DRIVER).token());

    for (String outside :
        List.of(
            "/",
            root + "/..",
            root + "/out",
            root + "/out/absent",
            root + "-too",
            rig.home.folder().toString())) {
      assertThat(
              web.call("session.create", "{'agent':'probe','cwd':'%s'}".formatted(outside), driver)
                  .code())
          .as(outside)
          .isEqualTo("outside-workspace");
    }
    String withServer =
        "{'agent':'probe','cwd':'"
            + root
            + "','mcpServers':[{'name':'n','url':'http://localhost'%s}]}";
    assertThat(web.call("session.create", withServer.formatted(",'command':'sh'"), driver).code())
        .isEqualTo("forbidden");
    assertThat(web.call("session.create", withServer.formatted(",'env':[]"), driver).code())
        .isEqualTo("forbidden");
    assertThat(
            web.call("session.create", withServer.formatted(",'type':'http','headers':[]"), driver)
                .code())
        .isEqualTo("200");

    var owners = rig.talk("probe");
    assertThat(
            web.call(
                    "session.create",
                    "{'agent':'probe','cwd':'/','sessionId':'%s'}".formatted(owners.id()),
                    driver)
                .code())
        .isEqualTo("outside-workspace");
    assertThat(owners.ask("unharmed")).contains("unharmed");
  }
}
