package dev.stayline.cli.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.boot.Features;
import dev.stayline.cli.Stayline;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "service",
    description = "Run the gateway under systemd or launchd, as this user.",
    subcommands = {ServiceCommand.Install.class, ServiceCommand.Uninstall.class})
public final class ServiceCommand {
  private ServiceCommand() {}

  abstract static class Managing extends Subcommand {
    @Option(
        names = "--manager",
        paramLabel = "NAME",
        description = "systemd or launchd. Default: this system's.")
    ServiceManager manager = ServiceManager.ofThisSystem();

    /** Returns what went wrong, if anything did. */
    static Optional<String> run(List<String> command) throws InterruptedException {
      String said;
      try {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        process.getOutputStream().close();
        said = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (process.waitFor() == 0) {
          return Optional.empty();
        }
      } catch (IOException e) {
        said = "it cannot be run here";
      }
      return Optional.of("`%s` failed: %s".formatted(String.join(" ", command), said));
    }
  }

  @Command(
      name = "install",
      description =
          "Install and start the service, with this shell's PATH, so that it finds the agents. Run it again to change either.")
  static final class Install extends Managing {
    /** Never a key or a token: the file is not secret. */
    private static final List<String> RECORDED =
        List.of("PATH", "LANG", "LC_ALL", "STAYLINE_JAVA_OPTS");

    @Option(names = "--print", description = "Only print the service's file.")
    boolean print;

    @Option(names = "--no-start", description = "Only write the service's file.")
    boolean noStart;

    @Parameters(paramLabel = "OPTION", description = "After --, options for `stayline serve`.")
    List<String> options = new ArrayList<>();

    @Override
    public Integer call() throws IOException, InterruptedException, ConfigException {
      Stayline.refuseGatewayOption(spec);
      String text = text();
      Path file = manager.file(io.environment());
      if (print) {
        return report(
            Json.object().put("file", file.toString()).put("text", text), text.stripTrailing());
      }
      var _ = Features.readConfig(io.home().configFile());
      io.createHome();
      if (!noStart) {
        makeWay(file);
      }
      Files.createDirectories(requireNonNull(file.getParent()));
      Files.writeString(file, text);
      for (List<String> command : noStart ? List.<List<String>>of() : manager.start(file)) {
        Optional<String> problem = run(command);
        if (problem.isPresent()) {
          throw new IOException("%s is written, but %s".formatted(file, problem.get()));
        }
      }
      return report(
          Json.object().put("file", file.toString()).put("started", !noStart),
          "Wrote "
              + file
              + (noStart
                  ? ""
                  : ", and started the service. `stayline doctor` checks that it works.")
              + (manager == ServiceManager.SYSTEMD
                  ? "\nSo that it and its agents keep running after you log out, run `loginctl enable-linger`."
                  : ""));
    }

    /** A gateway that was started by hand would keep the service from its home. */
    private void makeWay(Path file) throws IOException, InterruptedException {
      if (Files.exists(file)) {
        var _ = run(manager.stop(file));
      }
      if (LocalGateway.isRunning(io.home())) {
        throw new IOException(
            "A gateway is running on this home. Stop it first with `stayline stop`; its agents keep running");
      }
    }

    private String text() {
      String launcher = System.getProperty("stayline.launcher");
      if (launcher == null) {
        throw new WrongUse("Run this through bin/stayline, which the service will run too");
      }
      // Refuses here what would fail at every start.
      var _ = new CommandLine(new ServeCommand()).parseArgs(options.toArray(String[]::new));
      Map<String, String> variables = new TreeMap<>(io.environment());
      variables.keySet().retainAll(RECORDED);
      variables.put("STAYLINE_HOME", io.home().folder().toString());
      // The package finds its own runtime, which an upgrade replaces.
      if (!Files.isDirectory(Path.of(launcher).resolveSibling("../runtime"))) {
        variables.put("STAYLINE_JAVA_HOME", System.getProperty("java.home"));
      }
      List<String> command = Stream.concat(Stream.of(launcher, "serve"), options.stream()).toList();
      if (Stream.concat(command.stream(), variables.values().stream())
          .flatMapToInt(String::chars)
          .anyMatch(Character::isISOControl)) {
        throw new WrongUse(
            "A path or an option has a control character, which a service's file cannot hold");
      }
      return manager.describe(command, variables, io.home().folder());
    }
  }

  @Command(
      name = "uninstall",
      description = "Stop and remove the service. Agents keep running, and the home is kept.")
  static final class Uninstall extends Managing {
    @Override
    public Integer call() throws IOException, InterruptedException {
      Stayline.refuseGatewayOption(spec);
      Path file = manager.file(io.environment());
      if (!Files.exists(file)) {
        return report(Json.object().put("removed", false), "No service is installed.");
      }
      run(manager.stop(file)).ifPresent(problem -> io.note("Warning: " + problem));
      Files.delete(file);
      return report(Json.object().put("removed", true), "Removed " + file);
    }
  }
}
