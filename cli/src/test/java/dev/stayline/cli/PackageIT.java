package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.protocol.Release;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.RenameSession;
import dev.stayline.protocol.proof.Chain;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The archive, unpacked outside the checkout into a path with a space, and the service that it
 * installs.
 */
@Tag("long")
class PackageIT {
  @RegisterExtension final Installation stayline = new Installation();

  private Path top;

  private Installation.Outcome succeed(String... command) throws Exception {
    var running =
        stayline.start(
            Stream.concat(
                    Stream.of(
                        "env",
                        "HOME=" + stayline.folder,
                        "XDG_CONFIG_HOME=",
                        "XDG_CACHE_HOME=",
                        "STAYLINE_JAVA_HOME=",
                        "JAVA_HOME=" + (top == null ? System.getProperty("java.home") : "")),
                    Stream.of(command))
                .toList());
    running.process().getOutputStream().close();
    var outcome = running.finish();
    assertThat(outcome.status()).as(outcome.err()).isZero();
    return outcome;
  }

  private String launcher() {
    return top.resolve("bin/stayline").toString();
  }

  private List<Path> targetsOfTheManualsLinks() throws Exception {
    var targets = new ArrayList<Path>();
    try (var files =
        Files.walk(top.toRealPath()).filter(file -> !file.toString().contains("/runtime/"))) {
      for (Path page : files.filter(file -> file.toString().endsWith(".md")).toList()) {
        Pattern.compile("]\\(([^):#]+)[)#]")
            .matcher(Files.readString(page))
            .results()
            .forEach(link -> targets.add(page.resolveSibling(link.group(1))));
      }
    }
    return targets;
  }

  /** Runs the unit's command in the unit's environment alone, as systemd would. */
  private void startService(String unit, String... overrides) throws Exception {
    Function<String, Stream<String>> quoted =
        key ->
            unit.lines()
                .filter(line -> line.startsWith(key + "="))
                .flatMap(line -> Pattern.compile("\"([^\"]*)\"").matcher(line).results())
                .map(word -> word.group(1).replace("%%", "%"));
    var service =
        stayline.start(
            Stream.of(
                    // As under systemd, the service inherits no signal that the tests' runner
                    // ignores.
                    Stream.of("env", "-i", "--default-signal"),
                    quoted.apply("Environment"),
                    Stream.of(overrides),
                    Stream.of("/bin/sh"),
                    quoted.apply("ExecStart"))
                .flatMap(words -> words)
                .toList());
    Installation.eventually()
        .until(() -> service.out().contains("listening") || !service.process().isAlive());
    assertThat(service.process().isAlive()).as(service.err()).isTrue();
    stayline.gateway = service;
  }

  /** Returns a folder with all of the system's programs but Java's. */
  private Path toolsWithoutJava() throws Exception {
    Path folder = Files.createDirectory(stayline.folder.resolve("no-java"));
    try (var programs = Files.list(Path.of("/usr/bin"))) {
      for (Path program :
          programs.filter(each -> !each.getFileName().toString().startsWith("java")).toList()) {
        Files.createSymbolicLink(folder.resolve(program.getFileName()), program);
      }
    }
    return folder;
  }

  private void stopService() throws Exception {
    stayline.gateway.signal("TERM");
    assertThat(stayline.gateway.finish().status()).isZero();
  }

  @Test
  void thePackageRunsAsAServiceThatFindsItsAgentsAndKeepsThemThroughARestart() throws Exception {
    String archive =
        succeed(Installation.CHECKOUT.resolve("bin/package").toString(), stayline.folder.toString())
            .out()
            .strip();
    Path place = Files.createDirectory(stayline.folder.resolve("100% my programs"));
    assertThat(Files.size(Path.of(archive))).isLessThan(105_000_000);
    String installer = stayline.folder.resolve("install.sh").toString();
    var refused =
        stayline
            .start(
                List.of(
                    "env", "STAYLINE_PREFIX=" + place, "sh", installer, archive, "0".repeat(64)))
            .finish();
    assertThat(refused.err()).contains("SHA-256", "Nothing was changed");
    assertThat(place.resolve("bin")).isEmptyDirectory();
    succeed("STAYLINE_PREFIX=" + place, "sh", installer, archive);
    top = place.resolve("lib/stayline/current");
    Path firstBuild = top.toRealPath();
    assertThat(targetsOfTheManualsLinks())
        .isNotEmpty()
        .allSatisfy(file -> assertThat(file).exists());

    // With this option Java refuses to start unless the cache fits.
    var version = succeed("STAYLINE_JAVA_OPTS=-XX:AOTMode=on", launcher(), "--version");
    assertThat(version.out() + version.err()).isEqualTo(Release.VERSION + "\n");
    assertThat(
            succeed(
                    "bash",
                    "-c",
                    "source \"$0\"; COMP_WORDS=(stayline bac); COMP_CWORD=1; COMP_LINE='stayline bac'; _complete_stayline; echo $COMPREPLY",
                    top.resolve("share/bash-completion/completions/stayline").toString())
                .out())
        .isEqualTo("backup\n");

    Path tools = Files.createDirectory(stayline.folder.resolve("my tools"));
    Path agent =
        Files.writeString(
            tools.resolve("my-agent"),
            "#!/bin/sh\nexec node '%s'\n".formatted(Installation.KIT.resolve("probe-agent.mjs")));
    assertThat(agent.toFile().setExecutable(true)).isTrue();
    Files.writeString(stayline.home.configFile(), "agents.mine.command = ['my-agent']\n");
    succeed(
        "PATH=" + tools + ":" + System.getenv("PATH"),
        "SOME_API_KEY=hush",
        launcher(),
        "service",
        "install",
        "--manager",
        "systemd",
        "--no-start",
        "--",
        "--listen",
        "127.0.0.1:0");
    String unit =
        Files.readString(stayline.folder.resolve(".config/systemd/user/stayline.service"));
    assertThat(unit).contains("\nKillMode=process\n").doesNotContain("hush");
    String plist =
        succeed(launcher(), "service", "install", "--manager", "launchd", "--print").out();
    assertThat(plist)
        .contains(
            "<key>AbandonProcessGroup</key><true/>",
            "<key>ProcessType</key><string>Interactive</string>",
            "<string>" + launcher() + "</string>",
            "<key>PATH</key>");

    startService(unit);
    var talk = new Conversation(stayline.connect(), "mine", stayline.folder);
    String turn = talk.send("ask");
    var request = talk.openRequest();
    assertThat(stayline.gateway.process().info().command())
        .contains(firstBuild.resolve("runtime/bin/java").toString());

    // One more byte makes it another build.
    Path next = Files.copy(Path.of(archive), stayline.folder.resolve("next.tar.gz"));
    Files.write(next, new byte[1], StandardOpenOption.APPEND);
    assertThat(
            succeed(
                    "STAYLINE_PREFIX=" + place,
                    "sh",
                    installer,
                    next.toString(),
                    Chain.hash(Files.readAllBytes(next)))
                .out())
        .contains("Agents go on");
    stopService();
    startService(unit, "PATH=" + toolsWithoutJava());
    assertThat(stayline.gateway.process().info().command().orElseThrow())
        .startsWith(top.toRealPath().toString())
        .doesNotStartWith(firstBuild.toString());
    assertThat(stayline.runProcess("doctor").out())
        .contains("agent:mine", "stayline service install");
    talk.call(SessionOperations.RENAME, new RenameSession(talk.id, "Fix $(touch ran) it"));
    assertThat(
            succeed(
                    "PATH=" + top.resolve("bin") + ":" + System.getenv("PATH"),
                    "bash",
                    "-c",
                    "source \"$0\"; COMP_WORDS=(stayline log Fi); COMP_CWORD=2; COMP_LINE='stayline log Fi'; _complete_stayline_with_sessions; echo \"$COMPREPLY\"; test ! -e ran",
                    top.resolve("share/bash-completion/completions/stayline").toString())
                .out())
        .isEqualTo("Fix\\ \\$\\(touch\\ ran\\)\\ it\n");
    // With no Java to be found, only the gateway can have answered.
    for (String listing : List.of("ls", "inbox")) {
      assertThat(succeed("STAYLINE_JAVA_HOME=/absent", launcher(), listing, "--json").out())
          .contains(talk.id)
          .isEqualTo(stayline.succeed(listing, "--json"));
    }
    assertThat(succeed("STAYLINE_JAVA_HOME=/absent", launcher(), "ls", "--archived").err())
        .isEqualTo("No session is archived.\n");
    String asAgent =
        "STAYLINE_AGENT=/absent sh -c 'env -u STAYLINE_AGENT \"$0\" ls; exit $?' \"$0\" 2>&1 || true";
    assertThat(succeed("STAYLINE_JAVA_HOME=/absent", "sh", "-c", asAgent, launcher()).out())
        .contains("found no Java");
    assertThat(stayline.start(List.of(launcher(), "ls", "--state", "odd")).finish().err())
        .contains("--state");
    succeed(launcher(), "approve");
    talk.endOf(turn);
    assertThat(talk.textOf(turn)).as(request.subject()).isEqualTo("chose yes");

    Files.writeString(stayline.home.configFile(), "agents.later.command = ['cat']\n");
    stayline.gateway.signal("HUP");
    Installation.eventually()
        .until(() -> talk.call(GatewayOperations.AGENTS, None.NONE).defaultAgent().equals("later"));
    assertThat(succeed(launcher(), "run", "--agent", "demo", "--approve", "hello").out())
        .isNotBlank();
    assertThat(stayline.folder.resolve(".cache")).doesNotExist();
  }
}
