package dev.stayline.boot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.Endpoint;
import dev.stayline.door.acp.AcpClient;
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
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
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
  /**
   * Who may call what, written apart from the declarations: the least role, what a share link may
   * do, and valid parameters. A new operation fails here until somebody has decided its line.
   */
  private static final String EXPECTED =
      """
      agent.describe      observer yes    {}
      agent.list          observer no     {}
      agent.login         owner    no     {'agent':'v1','methodId':'m'}
      agent.logout        owner    no     {'agent':'v1'}
      audit.list          owner    no     {}
      channel.open        driver   no     {'channel':1,'kind':0,'name':'n','sessionId':'$','to':'x'}
      cluster.drain       owner    no     {'host':'h'}
      cluster.fit         driver   no     {'agent':'v1','cwd':'/'}
      cluster.hosts       observer no     {}
      cluster.sync        owner    no     {}
      connection.hello    observer yes    {'protocolVersion':1}
      device.leave        observer no     {}
      device.list         owner    no     {}
      device.reinstate    owner    no     {'deviceId':'x'}
      device.renew        anyone   yes    {'token':'x','deviceId':'x','nonce':'short'}
      device.revoke       owner    no     {'deviceId':'x'}
      gateway.capabilities observer yes   {}
      gateway.doctor      owner    no     {}
      gateway.key         observer yes    {}
      gateway.metrics     observer no     {}
      gateway.ping        observer yes    {}
      gateway.reload      owner    no     {}
      gateway.status      observer no     {}
      gateway.stop        owner    no     {}
      git.branches        observer no     {'sessionId':'$'}
      git.commit          driver   own    {'sessionId':'$','message':'m'}
      git.diff            observer own    {'sessionId':'$'}
      git.log             observer own    {'sessionId':'$'}
      git.status          observer own    {'sessionId':'$'}
      module.list         observer no     {}
      module.subscribe    observer no     {'module':'m'}
      pairing.create      owner    no     {}
      pairing.redeem      anyone   yes    {'code':'x','name':'n'}
      policy.get          observer no     {}
      policy.set          owner    no     {'rules':[]}
      process.adopt       owner    no     {'processId':'$'}
      process.call        owner    no     {'processId':'$','method':'m'}
      process.list        observer no     {}
      process.start       owner    no     {'processId':'$','agent':'cat','cwd':'/'}
      process.stop        owner    no     {'processId':'$'}
      process.write       owner    no     {'processId':'$','line':'x'}
      profile.list        owner    no     {}
      profile.remove      owner    no     {'name':'n'}
      profile.set         owner    no     {'name':'n','agent':'v1'}
      provider.list       driver   no     {}
      provider.remove     owner    no     {'name':'n'}
      provider.set        owner    no     {'name':'n','api':'gemini','baseUrl':'http://127.0.0.1:1'}
      push.key            driver   no     {}
      push.subscribe      driver   no     {'endpoint':'e','p256dh':'p','auth':'a'}
      push.test           driver   no     {}
      push.unsubscribe    driver   no     {}
      queue.edit          driver   own    {'sessionId':'$','submissionId':'q','text':'x'}
      queue.remove        driver   own    {'sessionId':'$','submissionId':'q'}
      receipt.verify      observer yes    {'record':'r'}
      relay.admit         owner    no     {'grant':'g','proof':'p','challenge':'c'}
      relay.leave         owner    no     {'roomId':'r','member':1,'lost':false,'receipts':[]}
      relay.publish       owner    no     {'roomId':'r','member':1,'track':'t'}
      relay.register      owner    no     {'version':'v','url':'u'}
      room.close          driver   room   {'roomId':'r'}
      room.create         driver   own    {'sessionId':'$'}
      room.grant          observer room   {'roomId':'r','key':'0000000000000000000000000000000000000000000000000000000000000000'}
      room.list           observer own    {'sessionId':'$'}
      room.revoke         driver   room   {'roomId':'r','grantId':1}
      room.rotate         owner    no     {'roomId':'r'}
      room.show           observer room   {'roomId':'r'}
      session.attach      observer own    {'sessionId':'$'}
      session.attend      driver   own    {'sessionId':'$','present':true}
      session.authors     observer own    {'sessionId':'$'}
      session.call        driver   own    {'sessionId':'$','method':'_m','notification':true}
      session.cancel      driver   own    {'sessionId':'$'}
      session.claim       driver   own    {'sessionId':'$'}
      session.close       driver   no     {'sessionId':'$'}
      session.configure   driver   own    {'sessionId':'$','setting':'s','value':1}
      session.create      driver   no     {'sessionId':'$','agent':'probe','cwd':'/'}
      session.delete      owner    no     {'sessionId':'$'}
      session.detach      observer own    {'sessionId':'$'}
      session.diff        observer own    {'sessionId':'$'}
      session.events      observer own    {'sessionId':'$'}
      session.export      observer own    {'sessionId':'$'}
      session.get         observer own    {'sessionId':'$'}
      session.list        observer yes    {}
      session.move        owner    no     {'sessionId':'$'}
      session.policy.get  observer own    {'sessionId':'$'}
      session.policy.set  driver   no     {'sessionId':'$','rules':[]}
      session.presence    observer own    {'sessionId':'$'}
      session.prompt      driver   own    {'sessionId':'$','text':'x'}
      session.prune       owner    no     {'idleSeconds':9999}
      session.release     driver   own    {'sessionId':'$'}
      session.rename      driver   own    {'sessionId':'$','title':'t'}
      session.respond     driver   own    {'sessionId':'$','requestId':'r1','optionId':'o'}
      session.search      observer yes    {'query':'classified'}
      session.seen        driver   own    {'sessionId':'$'}
      session.sleep       driver   own    {'sessionId':'$'}
      session.switch      observer own    {'sessionId':'$'}
      session.transcript  observer own    {'sessionId':'$'}
      session.wait        observer own    {'sessionId':'$','seconds':0}
      session.watch       observer yes    {}
      share.create        owner    no     {'sessionId':'$'}
      token.create        owner    no     {'name':'n'}
      transfer.abort      driver   own    {'sessionId':'$','transferId':'t'}
      transfer.begin      driver   own    {'sessionId':'$','path':'f','size':1}
      transfer.finish     driver   own    {'sessionId':'$','transferId':'t'}
      transfer.receive    observer own    {'sessionId':'$','path':'absent','channel':1}
      transfer.send       driver   own    {'sessionId':'$','transferId':'t','offset':0,'channel':3}
      voice.end           driver   yes    {'voiceId':'00000000-0000-0000-0000-000000000000'}
      voice.start         driver   own    {'sessionId':'$','voiceId':'00000000-0000-0000-0000-000000000000','offerSdp':'v=0'}
      workspace.browse    driver   no     {}
      workspace.close     driver   no     {'workspaceId':'w'}
      workspace.get       observer own    {'sessionId':'$'}
      workspace.list      observer own    {'sessionId':'$'}
      workspace.open      driver   no     {'path':'/'}
      workspace.read      observer own    {'sessionId':'$','path':'home/stayline.db'}
      workspace.reopen    driver   no     {'sessionId':'$'}
      workspace.search    observer own    {'sessionId':'$','name':'.db'}
      workspace.stat      observer own    {'sessionId':'$','path':''}
      workspace.validate  driver   no     {'path':'/'}
      workspace.write     driver   own    {'sessionId':'$','path':'f','text':''}
      worktree.list       driver   no     {}
      worktree.remove     driver   no     {'sessionId':'$'}
      """;

  private static final List<String> REFUSALS =
      List.of("unauthenticated", "forbidden", "not-available");

  /** Passes every guard and fails the check of parameters that follows, and so changes nothing. */
  private static final String HARMLESS = "{'noSuchParameter':1}";

  private record Line(String operation, String role, String links, String params) {
    boolean admits(Role caller) {
      return role.equals("anyone") || caller.includes(Role.valueOf(role.toUpperCase(Locale.ROOT)));
    }

    String about(String sessionId) {
      return params.replace("$", sessionId);
    }
  }

  /** Returns the code and the message of a failure, or the result. */
  private interface Door {
    String call(String operation, String params) throws Exception;
  }

  @RegisterExtension final Rig rig = new Rig();
  private final Web web = new Web(rig);
  private final List<Line> lines =
      EXPECTED
          .lines()
          .map(line -> line.split(" +", 4))
          .map(cells -> new Line(cells[0], cells[1], cells[2], cells[3]))
          .toList();

  private List<Door> doors(String token) {
    var connection =
        new Guest(rig, new Endpoint.Remote(URI.create(rig.gateway().url()), token), null)
            .connection;
    return List.of(
        (operation, params) -> {
          var reply = web.call(operation, params, Web.bearer(token));
          return reply.status() == 200
              ? reply.body()
              : reply.code() + " " + reply.json().path("detail");
        },
        (operation, params) ->
            connection
                .call(operation, Json.MAPPER.readTree(params.replace('\'', '"')))
                .handle((result, failure) ->
                    StaylineException.in(failure)
                        .map(why -> why.code() + " " + why.getMessage())
                        .orElse(String.valueOf(result)))
                .join());
  }

  @Test
  void everyOperationHasItsLine() {
    assertThat(lines)
        .extracting(Line::operation)
        .containsExactlyElementsOf(Operation.all().stream().map(Operation::name).toList());
    assertThat(rig.call(GatewayOperations.CAPABILITIES, None.NONE).capabilities())
        .flatExtracting(Capability::operations)
        .containsExactlyInAnyOrderElementsOf(lines.stream().map(Line::operation).toList());
  }

  @Test
  void withNoTokenOrARevokedOneOnlyRedeemingACodeIsOpen() throws Exception {
    String id = rig.talk("probe").id();
    var revoked = rig.token(Role.OWNER);
    rig.call(AccessOperations.REVOKE, new RevokeDevice(revoked.deviceId()));

    for (String token : Arrays.asList(null, revoked.token(), "stl_guess")) {
      for (Line line : lines) {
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
      for (Line line : lines) {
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
      for (Line line : lines) {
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
