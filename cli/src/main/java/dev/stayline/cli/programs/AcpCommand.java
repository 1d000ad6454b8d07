package dev.stayline.cli.programs;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.boot.Gateway;
import dev.stayline.cli.agents.TerminalLogin;
import dev.stayline.cli.bridge.AcpBridge;
import dev.stayline.cli.bridge.LazyClient;
import dev.stayline.cli.bridge.PathMapping;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.cli.common.ThisProgram;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.feature.login.LoginOperations;
import dev.stayline.feature.login.LoginOperations.ConfirmLogin;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.process.Launch;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.operation.AgentOperations;
import dev.stayline.protocol.operation.AgentOperations.AgentDescription;
import dev.stayline.protocol.operation.AgentOperations.DescribeAgent;
import dev.stayline.protocol.operation.AgentOperations.LoginMethod;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "acp",
    description =
        "Be an ACP agent on standard input and output, for an editor to launch. Turns continue through restarts of the gateway.")
public final class AcpCommand extends ClientCommand {
  @Option(
      names = {"-a", "--agent"},
      paramLabel = "NAME",
      description = "The agent for new sessions. The default is the first that is ready.")
  @Nullable String agent;

  @Option(
      names = "--map",
      paramLabel = "HERE=THERE",
      description = "A folder of this machine, and its path on the gateway's. May be repeated.")
  List<String> maps = new ArrayList<>();

  @Option(
      names = "--login",
      paramLabel = "METHOD",
      description =
          "Run the agent's own login in this terminal instead. Editors add this by themselves.")
  @Nullable String login;

  @Override
  public Integer call() throws IOException, ConfigException, InterruptedException {
    Endpoint endpoint = endpoint();
    PathMapping paths = new PathMapping(endpoint instanceof Endpoint.Local, folders(), io::note);
    try (LazyClient gateway = LocalGateway.clientFor(io, endpoint)) {
      if (login != null) {
        return logIn(gateway, paths, login);
      }
      io.noteIfAtTerminal(
          "This speaks ACP, and is meant to be launched by an editor: see docs/editors.md. Ctrl-D ends it.");
      new AcpBridge(io.in(), new FileOutputStream(FileDescriptor.out), gateway, agent, paths).run();
    }
    return DONE;
  }

  private Map<Path, Path> folders() {
    Map<Path, Path> folders = new LinkedHashMap<>();
    for (String map : maps) {
      // An editor passes its arguments through no shell.
      Matcher pair = Pattern.compile("(~(?=[/=]))?(/.*?)?=(/.+)").matcher(map);
      String here =
          !pair.matches()
              ? ""
              : (pair.group(1) == null ? "" : Home.userFolder(io.environment()).toString())
                  + requireNonNullElse(pair.group(2), "");
      if (here.isEmpty()
          || Path.of(here).normalize().getNameCount() == 0
          || Path.of(pair.group(3)).normalize().getNameCount() == 0) {
        throw new WrongUse(
            "--map takes two absolute paths of folders below the root, as in --map ~/code=/srv/code");
      }
      folders.put(Path.of(here).normalize(), Path.of(pair.group(3)).normalize());
    }
    return folders;
  }

  private int logIn(LazyClient gateway, PathMapping paths, String methodId)
      throws IOException, ConfigException, InterruptedException {
    if (!paths.sameMachine()) {
      throw new WrongUse("A login at a terminal must be run on the gateway's machine");
    }
    AgentDescription described =
        StaylineClient.waitFor(
            gateway.insist(AgentOperations.DESCRIBE, () -> new DescribeAgent(agent)));
    List<LoginMethod> methods = described.logins().stream().filter(LoginMethod::terminal).toList();
    LoginMethod method =
        methods.stream()
            .filter(each -> each.id().equals(methodId))
            .findFirst()
            .orElseThrow(() ->
                new WrongUse(
                    "The logins that %s runs at a terminal are: %s"
                        .formatted(
                            described.agent(),
                            methods.isEmpty()
                                ? "none"
                                : methods.stream().map(LoginMethod::id).collect(joining(", ")))));
    Launch launch = Gateway.launch(ThisProgram.options(io, io.home(), null), described.agent());
    List<String> words =
        Stream.concat(launch.command().stream(), method.arguments().stream()).toList();
    if (!TerminalLogin.run(launch, words, method.env())) {
      return FAILED;
    }
    StaylineClient.waitFor(
        gateway.insist(
            LoginOperations.CONFIRM, () -> new ConfirmLogin(described.agent(), methodId, null)));
    return DONE;
  }
}
