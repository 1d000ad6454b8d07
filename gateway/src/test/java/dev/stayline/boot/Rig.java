package dev.stayline.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.config.Network;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.AuditEntry;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.ReadAudit;
import dev.stayline.protocol.operation.AccessOperations.ShareLink;
import dev.stayline.protocol.operation.DigestOperations;
import dev.stayline.protocol.operation.DigestOperations.AwaitTurn;
import dev.stayline.protocol.operation.DigestOperations.TurnReport;
import dev.stayline.protocol.operation.EventOperations.Attach;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.CreateToken;
import dev.stayline.protocol.operation.GatewayOperations.IssuedToken;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionOperations.SleepSession;
import dev.stayline.protocol.operation.TurnOperations;
import dev.stayline.protocol.operation.TurnOperations.CancelTurn;
import dev.stayline.protocol.operation.TurnOperations.SendPrompt;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.Assertions;
import org.assertj.core.api.ThrowableAssert;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;

/** A real gateway in this process, on a home of its own, with real agent processes. */
public final class Rig implements BeforeEachCallback, AfterEachCallback {
  public static final Path KIT = Path.of(System.getProperty("checkout"), "testkit").normalize();
  private static final List<String> QUIRKS =
      List.of(
          "v1",
          "v2",
          "late-replay",
          "forgets",
          "mute",
          "logged-out",
          "needs-login",
          "asks-late",
          "old-settings",
          "claims-v2",
          "v2+stop-reason-in-reply");

  private static final List<String> MEMORIES =
      List.of(
          "plain",
          "load",
          "load+fork",
          "load+fork+ignores-point",
          "steer",
          "steer+steers-late",
          "load+tokens",
          "load+fork+tokens+cost");

  /** A session with a follower that has heard it from its first event. */
  public record Talk(Rig rig, String id, Recording heard) {
    public SessionRef ref() {
      return new SessionRef(id);
    }

    public Path cwd() {
      return Path.of(get().cwd());
    }

    /**
     * Calls an operation on this session. Single quotes in the other parameters stand for double
     * ones.
     */
    public JsonNode call(String operation, String params) {
      return StaylineClient.waitFor(
          rig.client()
              .call(
                  operation,
                  Json.MAPPER
                      .readTree("{" + params.replace('\'', '"') + "}")
                      .asObject()
                      .put("sessionId", id)));
    }

    public String refusal(String operation, String params) {
      return Rig.refusal(() -> call(operation, params)).code();
    }

    public String send(String text) {
      return rig.call(TurnOperations.PROMPT, new SendPrompt(id, text, null, null)).submissionId();
    }

    public String ask(String text) {
      return heard.replyTo(send(text));
    }

    /** Runs a turn to its end, and returns its id. */
    public String turn(String text) {
      String id = send(text);
      assertThat(heard.endOf(id).stopReason()).isEqualTo("end_turn");
      return id;
    }

    /** Returns how its agents have come to know the conversation, in order. */
    public List<String> ways() {
      return heard.all(EventData.ContextGiven.class).stream()
          .map(EventData.ContextGiven::way)
          .toList();
    }

    public SessionDetail get() {
      return rig.call(SessionOperations.GET, ref());
    }

    public SessionDetail reach(SessionState state) {
      return eventually().until(this::get, session -> session.state() == state);
    }

    /** Waits until it has nothing left to do, or asks something. */
    public TurnReport settle() {
      return rig.call(DigestOperations.WAIT, new AwaitTurn(id, null, null, null));
    }

    public boolean cancel() {
      return rig.call(TurnOperations.CANCEL, new CancelTurn(id, null)).cancelled();
    }

    public void sleep() {
      rig.call(SessionOperations.SLEEP, new SleepSession(id, true));
    }
  }

  public Path folder;
  public Home home;
  private Gateway gateway;
  private StaylineClient client;
  private final List<AutoCloseable> opened = new ArrayList<>();
  private String limits = "";

  /** More of the configuration. It must be set before anything that starts the gateway. */
  public String extraConfig = "";

  public String noAuthReason;

  /** The wall clock of sessions and schedules. */
  public InstantSource clock = InstantSource.system();

  public static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  public static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(60))
        .pollInterval(Duration.ofMillis(10))
        .pollInSameThread();
  }

  @Override
  public void beforeEach(ExtensionContext context) throws IOException {
    folder = Files.createTempDirectory("stayline-test").toRealPath();
    home = new Home(Files.createDirectory(folder.resolve("home")));
  }

  /** Sets lines of {@code [limits]}. It must come before anything that starts the gateway. */
  public void limits(String... lines) {
    limits = String.join("\n", lines);
  }

  public Gateway gateway() {
    try {
      if (gateway == null) {
        Files.writeString(home.configFile(), config());
        gateway =
            Gateway.start(
                new Gateway.Options(
                        home,
                        home.configFile(),
                        new NetworkFlags(
                            new Network(
                                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0),
                                false,
                                null,
                                null,
                                List.of(),
                                List.of()),
                            false,
                            noAuthReason),
                        List.of(),
                        folder.resolve("bin") + ":" + System.getenv("PATH"))
                    .on(clock));
      }
      return gateway;
    } catch (IOException | ConfigException e) {
      throw new AssertionError(e);
    }
  }

  private String config() {
    StringBuilder config =
        new StringBuilder(
            """
                agents.probe.command = ["node", '%s']
                agents.cat.command = ["cat"]
            agents.silent.command = ["sleep", "600"]
                agents.broken.command = ["sh", "-c", "echo no licence >&2; exit 9"]
                agents.absent.command = ["no-such-program"]
            """
                .formatted(KIT.resolve("probe-agent.mjs")));
    for (String quirk : QUIRKS) {
      config.append(
          "agents.%s = { command = ['node', '%s', '--%s'], env = { AGENT_LOG = '%s' } }\n"
              .formatted(
                  quirk.replace('+', '-'),
                  KIT.resolve("quirks-agent.mjs"),
                  quirk.replace("+", "', '--"),
                  folder.resolve("agent.log")));
    }
    for (String abilities : MEMORIES) {
      config.append(
          "agents.%s = { command = ['node', '%s', '--%s'], env = { AGENT_LOG = '%s' } }\n"
              .formatted(
                  abilities.replace('+', '-'),
                  KIT.resolve("memory-agent.mjs"),
                  abilities.replace("+", "', '--"),
                  folder.resolve("memory")));
    }
    // Where these agents keep their history, and hooks leave their marks.
    config.append("sandbox.write = ['%s']\n".formatted(folder));
    return config + extraConfig + "\n[limits]\n" + limits;
  }

  public void stop() {
    gateway.close();
    gateway = null;
  }

  public void restart() {
    stop();
    gateway();
  }

  public <T extends AutoCloseable> T own(T closeable) {
    opened.add(closeable);
    return closeable;
  }

  public StaylineClient newClient() {
    gateway();
    return own(StaylineClient.connect(new Endpoint.Local(home)));
  }

  public StaylineClient client() {
    if (client == null) {
      client = newClient();
    }
    return client;
  }

  public <I extends Record, O extends Record> O call(Operation<I, O> operation, I input) {
    return StaylineClient.waitFor(client().insist(operation, input));
  }

  /** Calls an operation. Single quotes in the parameters stand for double ones. */
  public JsonNode call(String operation, String params) {
    var _ =
        call(
            SessionOperations.LIST,
            new SessionOperations.ListSessions(
                null, 1, null, null, null)); // Waits for a reconnection.
    return StaylineClient.waitFor(
        client().call(operation, Json.MAPPER.readTree("{" + params.replace('\'', '"') + "}")));
  }

  public static StaylineException refusal(ThrowableAssert.ThrowingCallable call) {
    Throwable thrown = Assertions.catchThrowable(call);
    return StaylineException.in(thrown)
        .orElseThrow(() -> new AssertionError("Expected a refusal", thrown));
  }

  public IssuedToken token(Role role) {
    return call(GatewayOperations.CREATE_TOKEN, new CreateToken("test", role));
  }

  public Endpoint remote(IssuedToken token) {
    return new Endpoint.Remote(URI.create(gateway().url()), token.token());
  }

  public ShareLink share(String sessionId, Role role) {
    return call(AccessOperations.SHARE, new CreateShare(sessionId, role, null, null));
  }

  public Endpoint remote(ShareLink link) {
    return new Endpoint.Remote(URI.create(gateway().url()), link.token());
  }

  public List<AuditEntry> audit() {
    return call(AccessOperations.AUDIT, new ReadAudit(null, null, null)).entries().reversed();
  }

  public CreateSession request(String agent) {
    return new CreateSession(agent, folder.toString());
  }

  public Talk talk(String agent) {
    return follow(call(SessionOperations.CREATE, request(agent)).sessionId());
  }

  /** Makes a folder with a shell script, and returns a session that works there. */
  public Talk talkIn(String name, String script) throws Exception {
    return talkIn("v1", name, script);
  }

  public Talk talkIn(String agent, String name, String script) throws Exception {
    Path work = Files.createDirectories(folder.resolve(name));
    sh(work, script);
    return follow(
        call(SessionOperations.CREATE, new CreateSession(agent, work.toString())).sessionId());
  }

  /**
   * Runs a script that must succeed. In it, {@code repo} makes a repository and {@code save}
   * commits everything.
   */
  public static String sh(Path where, String script) throws Exception {
    String helpers =
        """
        set -e
        repo() { git init -q -b main; git config user.name T; git config user.email t@example.org; git config commit.gpgsign false; git config gc.auto 0; }
        save() { git add -A; git commit -qm "${1:-saved}"; }
        """;
    Process shell =
        new ProcessBuilder("sh", "-c", helpers + script)
            .directory(where.toFile())
            .redirectErrorStream(true)
            .start();
    String said = new String(shell.getInputStream().readAllBytes(), UTF_8);
    assertThat(shell.waitFor()).as(said).isZero();
    return said;
  }

  public Talk talkInBackground(String agent) {
    return follow(
        call(
                SessionOperations.CREATE,
                new CreateSession(agent, folder.toString(), null, null, null, true))
            .sessionId());
  }

  public Talk follow(String sessionId) {
    Recording heard = new Recording();
    client().follow(new Attach(sessionId, null, 0L), heard);
    return new Talk(this, sessionId, heard);
  }

  /** Returns the messages with a method that the quirks agents have been sent. */
  public List<JsonNode> received(String method) throws IOException {
    return Files.readAllLines(folder.resolve("agent.log")).stream()
        .map(Json.MAPPER::readTree)
        .filter(message -> Json.text(message, "method", "").equals(method))
        .toList();
  }

  /** Puts one on the path under a well-known agent's name. */
  public void installMemoryAgentAs(String program) throws Exception {
    sh(
        Files.createDirectories(folder.resolve("bin")),
        "cp %2$s agent.mjs; printf '#!/bin/sh\\nAGENT_LOG=%1$s exec node %%s/agent.mjs --load' $PWD > %3$s; chmod +x %3$s"
            .formatted(folder.resolve("memory"), KIT.resolve("memory-agent.mjs"), program));
  }

  /** Returns all that a memory agent knew at its last prompt. */
  public String known() throws IOException {
    return Files.readString(folder.resolve("memory.heard"));
  }

  /** Returns the file that the prompt {@code until} waits for. */
  public Path gate() {
    return folder.resolve("gate");
  }

  public Path spools() {
    return home.folder().resolve("spool");
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
    if (gateway != null) {
      stop();
    }
    Gateway.endAgents(home);
    Trees.delete(folder);
  }
}
