package dev.stayline.cli.agents;

import dev.stayline.cli.access.ExposeCommand;
import dev.stayline.cli.access.PairCommand;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.LinkPrinter;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.client.Endpoint;
import dev.stayline.feature.login.LoginOperations.LoginTarget;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.ExposeOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.GatewayOperations.AgentInfo;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.CreateSession;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import picocli.CommandLine.Command;

@Command(
    name = "setup",
    description =
        "Go from nothing to a paired phone: an agent, its login, a folder, and a way in. It starts the gateway if none is running.")
public final class SetupCommand extends ClientCommand {
  private static final String DEMO = "demo";
  private static final List<ErrorCode> OF_THE_AGENT =
      List.of(
          ErrorCode.AGENT_EXITED,
          ErrorCode.AGENT_ERROR,
          ErrorCode.AGENT_TIMEOUT,
          ErrorCode.AUTH_REQUIRED);

  /** One question and what follows from it. */
  private interface Step<T> {
    T run() throws InterruptedException;
  }

  @Override
  public Integer call() throws IOException, ConfigException, InterruptedException {
    if (!io.interactive() || json) {
      throw new WrongUse(
          "This asks questions, and needs a terminal. Its steps are `stayline agents install`, `stayline login` and `stayline expose`");
    }
    if (endpoint() instanceof Endpoint.Local) {
      LocalGateway.join(io).close();
    }
    String agent = untilItWorks("1. An agent", this::chooseAgent);
    if (!agent.equals(DEMO)) {
      untilItWorks("2. Its login", () -> logIn(agent));
    }
    untilItWorks((agent.equals(DEMO) ? "2" : "3") + ". A folder", () -> startSession(agent));
    untilItWorks((agent.equals(DEMO) ? "3" : "4") + ". Your phone", this::pairPhone);
    io.note(
        "\n`stayline open` shows the web app here, and `stayline attach` the session. `stayline stop && stayline service install` starts the gateway with the machine.");
    return DONE;
  }

  /** A mistake in one step does not cost the earlier ones. */
  private <T> T untilItWorks(String heading, Step<T> step) throws InterruptedException {
    io.note("\n" + heading);
    while (true) {
      try {
        return step.run();
      } catch (StaylineException e) {
        if (e.is(ErrorCode.CANCELLED) || e.is(ErrorCode.UNREACHABLE) || e.is(ErrorCode.FORBIDDEN)) {
          throw e;
        }
        io.note(e.getMessage() + "\n");
      }
    }
  }

  private String chooseAgent() {
    List<AgentInfo> agents =
        ask(GatewayOperations.AGENTS, None.NONE).agents().stream()
            .filter(agent -> agent.ready() || agent.installs() != null)
            .sorted(
                Comparator.comparing((AgentInfo agent) -> agent.name().equals(DEMO))
                    .thenComparing(agent -> !agent.ready())
                    .thenComparing(agent -> agent.lacksOnlyAdapter() == null))
            .toList();
    io.table(
        agents.stream()
            .map(agent ->
                List.of(
                    "  " + agent.name(),
                    agent.name().equals(DEMO)
                        ? "scripted, and needs no account"
                        : agent.ready()
                            ? "ready"
                            : (agent.lacksOnlyAdapter() == null
                                    ? "would install "
                                    : "found; would install its adapter, ")
                                + agent.installs()))
            .toList());
    String name = io.ask("Which one?", agents.getFirst().name()).toLowerCase(Locale.ROOT);
    if (agents.stream().noneMatch(agent -> agent.name().equals(name) && agent.ready())) {
      io.note(InstallCommand.install(this, name).message());
    }
    return name;
  }

  private None logIn(String agent) {
    if (io.confirm(
        "Log %s in now? There is no need if it works on this machine already.".formatted(agent))) {
      var _ = new LoginDialog(this, new LoginTarget(agent, null)).run(null);
    }
    return None.NONE;
  }

  private None startSession(String agent) {
    String typed = io.ask("Which folder should it work in?", io.folderOr(null));
    String folder =
        io.folderOr(
            io.folder()
                .resolve(
                    typed.replaceFirst(
                        "^~(?=/|$)",
                        Matcher.quoteReplacement(Home.userFolder(io.environment()).toString()))));
    try {
      var _ = once(SessionOperations.CREATE, new CreateSession(agent, folder));
      io.note("A session waits there for your first prompt.");
    } catch (StaylineException e) {
      if (OF_THE_AGENT.stream().noneMatch(e::is)) {
        throw e;
      }
      // Another folder would not help, and a login can be finished from the phone.
      io.note("%s did not start. %s".formatted(agent, e.getMessage()));
    }
    return None.NONE;
  }

  private None pairPhone() throws InterruptedException {
    LinkPrinter.Options showing = new LinkPrinter.Options();
    if (ask(ExposeOperations.GET, None.NONE).url() != null) {
      PairCommand.pairOne(this, Role.DRIVER, showing);
      return None.NONE;
    }
    Optional<ExposeOperations.Expose> way = ExposeCommand.askFor(this);
    if (way.isPresent()) {
      ExposeCommand.setUp(this, way.get(), showing);
    }
    return None.NONE;
  }
}
