package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.Subcommand;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.ground.disk.FileErrors;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.StaylineException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.UsageMessageSpec;
import picocli.CommandLine.Option;

/** The entry point. */
@Command(
    name = "stayline",
    description = "A gateway for coding agents that loses nothing.",
    footer = "%nNew here? Run `stayline serve`, and in another terminal `stayline chat demo`.")
public final class Stayline {
  private static final List<Class<?>> COMMANDS = CommandGroup.allCommands();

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
    System.exit(run(Io.PROCESS, args));
  }

  static int run(Io io, String... args) {
    // Reading all commands' options would take a third of a short one's time.
    List<Class<?>> named =
        COMMANDS.stream()
            .filter(command -> args.length > 0 && CommandGroup.nameOf(command).equals(args[0]))
            .limit(1)
            .toList();
    CommandLine line =
        parser(named.isEmpty() ? COMMANDS : named)
            .setOut(new PrintWriter(io.out(), true, UTF_8))
            .setErr(new PrintWriter(io.err(), true, UTF_8))
            // A prompt may well start with an @ and a file's name.
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setParameterExceptionHandler((e, _) -> wrongUse(io, e))
            .setExecutionExceptionHandler((e, _, _) -> failed(io, e))
            .registerConverter(Path.class, io.folder()::resolve)
            .setExecutionStrategy(parsed -> {
              commandsIn(parsed, Subcommand.class).forEach(command -> command.io = io);
              return new CommandLine.RunLast().execute(parsed);
            });
    line.getCommandSpec().version(Release.VERSION);
    int status = line.execute(args);
    io.out().flush();
    if (line.getParseResult() != null) {
      commandsIn(line.getParseResult(), ClientCommand.class).forEach(ClientCommand::disconnect);
    }
    return status;
  }

  private static <T> Stream<T> commandsIn(CommandLine.ParseResult parsed, Class<T> kind) {
    return parsed.asCommandLineList().stream()
        .map(CommandLine::<Object>getCommand)
        .filter(kind::isInstance)
        .map(kind::cast);
  }

  static CommandLine parserOfAll() {
    return parser(COMMANDS);
  }

  private static CommandLine parser(List<Class<?>> commands) {
    CommandLine line = new CommandLine(new Stayline());
    commands.forEach(line::addSubcommand);
    line.getSubcommands()
        .forEach((name, command) ->
            command
                .getHelpSectionMap()
                .put(
                    UsageMessageSpec.SECTION_KEY_FOOTER,
                    _ -> "%nExample:%n  %s%n".formatted(CommandGroup.exampleOf(name))));
    line.getHelpSectionMap().put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST_HEADING, _ -> "");
    line.getHelpSectionMap().put(UsageMessageSpec.SECTION_KEY_COMMAND_LIST, CommandGroup::listAll);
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

  private static int wrongUse(Io io, CommandLine.ParameterException e) {
    CommandLine command = e.getCommandLine();
    io.note("stayline: " + e.getMessage());
    if (!CommandLine.UnmatchedArgumentException.printSuggestions(e, command.getErr())
        && !command.getSubcommands().isEmpty()) {
      command.usage(command.getErr());
    } else {
      io.note("Try `" + command.getCommandSpec().qualifiedName() + " --help`.");
    }
    return Subcommand.WRONG_USE;
  }

  private static int failed(Io io, Exception e) throws Exception {
    if (e instanceof StaylineException typed) {
      io.note("stayline: " + e.getMessage() + " [" + typed.code() + "]");
      return Subcommand.FAILED;
    }
    if (e instanceof FileSystemException file) {
      io.note("stayline: " + FileErrors.about(String.valueOf(file.getFile()), file).getMessage());
      return Subcommand.FAILED;
    }
    if (e instanceof Subcommand.WrongUse
        || e instanceof IOException
        || e instanceof ConfigException
        || e instanceof StoreException) {
      io.note("stayline: " + e.getMessage());
      return e instanceof Subcommand.WrongUse ? Subcommand.WRONG_USE : Subcommand.FAILED;
    }
    throw e;
  }
}
