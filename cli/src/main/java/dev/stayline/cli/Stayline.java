package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.cli.access.ConnectCommand;
import dev.stayline.cli.access.DevicesCommand;
import dev.stayline.cli.access.DisconnectCommand;
import dev.stayline.cli.access.OpenCommand;
import dev.stayline.cli.access.PairCommand;
import dev.stayline.cli.access.ShareCommand;
import dev.stayline.cli.access.TokenCommand;
import dev.stayline.cli.admin.BackupCommand;
import dev.stayline.cli.admin.DoctorCommand;
import dev.stayline.cli.admin.HostsCommand;
import dev.stayline.cli.admin.PruneCommand;
import dev.stayline.cli.admin.RecoverCommand;
import dev.stayline.cli.admin.ReloadCommand;
import dev.stayline.cli.admin.RestoreCommand;
import dev.stayline.cli.admin.ServeCommand;
import dev.stayline.cli.admin.ServiceCommand;
import dev.stayline.cli.admin.StopCommand;
import dev.stayline.cli.admin.StoreCommand;
import dev.stayline.cli.agents.AgentsCommand;
import dev.stayline.cli.agents.PolicyCommand;
import dev.stayline.cli.agents.ProfilesCommand;
import dev.stayline.cli.agents.ProvidersCommand;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.cli.files.DiffCommand;
import dev.stayline.cli.files.FilesCommand;
import dev.stayline.cli.files.GitCommand;
import dev.stayline.cli.files.PullCommand;
import dev.stayline.cli.files.PushCommand;
import dev.stayline.cli.files.WorktreesCommand;
import dev.stayline.cli.programs.AcpCommand;
import dev.stayline.cli.programs.CallCommand;
import dev.stayline.cli.programs.McpCommand;
import dev.stayline.cli.programs.StdioCommand;
import dev.stayline.cli.records.AuditCommand;
import dev.stayline.cli.records.ExportCommand;
import dev.stayline.cli.records.VerifyCommand;
import dev.stayline.cli.rooms.DevCommand;
import dev.stayline.cli.rooms.RoomCommand;
import dev.stayline.cli.session.ApproveCommand;
import dev.stayline.cli.session.AttachCommand;
import dev.stayline.cli.session.CancelCommand;
import dev.stayline.cli.session.ChatCommand;
import dev.stayline.cli.session.CloseCommand;
import dev.stayline.cli.session.DenyCommand;
import dev.stayline.cli.session.ListCommand;
import dev.stayline.cli.session.LogCommand;
import dev.stayline.cli.session.RunCommand;
import dev.stayline.cli.session.SearchCommand;
import dev.stayline.cli.session.SendCommand;
import dev.stayline.cli.session.SleepCommand;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The entry point. */
@Command(
    name = "stayline",
    description = "A gateway for coding agents that loses nothing.",
    footer = "%nNew here? Run `stayline serve`, and in another terminal `stayline chat demo`.")
public final class Stayline {
  private static final List<Class<?>> COMMANDS =
      List.of(
          ServeCommand.class,
          OpenCommand.class,
          StopCommand.class,
          AgentsCommand.class,
          ProvidersCommand.class,
          ProfilesCommand.class,
          ChatCommand.class,
          AttachCommand.class,
          RunCommand.class,
          ListCommand.class,
          LogCommand.class,
          SendCommand.class,
          ApproveCommand.class,
          DenyCommand.class,
          CancelCommand.class,
          SleepCommand.class,
          CloseCommand.class,
          CallCommand.class,
          SearchCommand.class,
          DiffCommand.class,
          GitCommand.class,
          FilesCommand.class,
          PushCommand.class,
          PullCommand.class,
          WorktreesCommand.class,
          PolicyCommand.class,
          RoomCommand.class,
          DevCommand.class,
          ExportCommand.class,
          VerifyCommand.class,
          AuditCommand.class,
          PairCommand.class,
          ShareCommand.class,
          DevicesCommand.class,
          ConnectCommand.class,
          DisconnectCommand.class,
          TokenCommand.class,
          DoctorCommand.class,
          HostsCommand.class,
          ReloadCommand.class,
          BackupCommand.class,
          RestoreCommand.class,
          RecoverCommand.class,
          PruneCommand.class,
          StoreCommand.class,
          ServiceCommand.class,
          CompletionCommand.class,
          AcpCommand.class,
          McpCommand.class,
          StdioCommand.class,
          WarmUpCommand.class);

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = CommandLine.ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(
      names = {"-V", "--version"},
      versionHelp = true,
      description = "Print the version.")
  boolean version;

  @Option(
      names = "--gateway",
      paramLabel = "NAME",
      scope = CommandLine.ScopeType.INHERIT,
      description =
          "Which gateway: a paired one's name, `local`, ssh://HOST, or an http(s) URL with STAYLINE_TOKEN.")
  @Nullable String gateway;

  private Stayline() {}

  public static void main(String[] args) {
    HeapSweeper.start();
    System.exit(run(args));
  }

  static int run(String... args) {
    // Reading all commands' options would take a third of a short one's time.
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(command ->
                args.length > 0 && command.getAnnotation(Command.class).name().equals(args[0]))
            .limit(1)
            .toList();
    CommandLine line =
        parser(named.isEmpty() ? COMMANDS : named)
            .setOut(new PrintWriter(Io.OUT, true, UTF_8))
            .setErr(new PrintWriter(Io.ERR, true, UTF_8))
            // A prompt may well start with an @ and a file's name.
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((e, _) -> wrongUse(e))
            .setExecutionExceptionHandler((e, _, _) -> failed(e));
    line.getCommandSpec().version(Release.VERSION);
    int status = line.execute(args);
    Io.OUT.flush();
    Stream.ofNullable(line.getParseResult())
        .flatMap(parsed -> parsed.asCommandLineList().stream())
        .forEach(used -> {
          if (used.getCommand() instanceof ClientCommand command) {
            command.disconnect();
          }
        });
    return status;
  }

  static CommandLine parserOfAll() {
    return parser(COMMANDS);
  }

  private static CommandLine parser(List<Class<?>> commands) {
    CommandLine line = new CommandLine(new Stayline());
    commands.forEach(line::addSubcommand);
    return line;
  }

  /** For the commands that are a gateway, or a way to the local one. */
  public static void refuseGatewayOption(CommandLine.Model.@Nullable CommandSpec command) {
    if (gatewayOf(command) != null) {
      throw new Subcommand.WrongUse(
          "This command always works on this machine, and takes no --gateway");
    }
  }

  public static @Nullable String gatewayOf(CommandLine.Model.@Nullable CommandSpec command) {
    return ((Stayline) requireNonNull(command).root().userObject()).gateway;
  }

  private static int wrongUse(CommandLine.ParameterException e) {
    CommandLine command = e.getCommandLine();
    Io.note("stayline: " + e.getMessage());
    if (!CommandLine.UnmatchedArgumentException.printSuggestions(e, command.getErr())
        && !command.getSubcommands().isEmpty()) {
      command.usage(command.getErr());
    } else {
      Io.note("Try `" + command.getCommandSpec().qualifiedName() + " --help`.");
    }
    return Subcommand.WRONG_USE;
  }

  private static int failed(Exception e) throws Exception {
    if (e instanceof StaylineException typed) {
      Io.note("stayline: " + e.getMessage() + " [" + typed.code() + "]");
      return Subcommand.FAILED;
    }
    if (e instanceof FileSystemException file) {
      Io.note("stayline: " + FileErrors.about(String.valueOf(file.getFile()), file).getMessage());
      return Subcommand.FAILED;
    }
    if (e instanceof Subcommand.WrongUse
        || e instanceof IOException
        || e instanceof ConfigException
        || e instanceof StoreException) {
      Io.note("stayline: " + e.getMessage());
      return e instanceof Subcommand.WrongUse ? Subcommand.WRONG_USE : Subcommand.FAILED;
    }
    throw e;
  }
}
