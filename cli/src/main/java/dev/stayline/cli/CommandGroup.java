package dev.stayline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.cli.access.ConnectCommand;
import dev.stayline.cli.access.DevicesCommand;
import dev.stayline.cli.access.DisconnectCommand;
import dev.stayline.cli.access.ExposeCommand;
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
import dev.stayline.cli.admin.StatusCommand;
import dev.stayline.cli.admin.StopCommand;
import dev.stayline.cli.admin.StoreCommand;
import dev.stayline.cli.agents.AgentsCommand;
import dev.stayline.cli.agents.ExecCommand;
import dev.stayline.cli.agents.LoginCommand;
import dev.stayline.cli.agents.LogoutCommand;
import dev.stayline.cli.agents.PolicyCommand;
import dev.stayline.cli.agents.ProfilesCommand;
import dev.stayline.cli.agents.ProvidersCommand;
import dev.stayline.cli.agents.SandboxCommand;
import dev.stayline.cli.agents.SetupCommand;
import dev.stayline.cli.files.ArchiveCommand;
import dev.stayline.cli.files.DiffCommand;
import dev.stayline.cli.files.FilesCommand;
import dev.stayline.cli.files.GitCommand;
import dev.stayline.cli.files.MergeCommand;
import dev.stayline.cli.files.PullCommand;
import dev.stayline.cli.files.PullRequestCommand;
import dev.stayline.cli.files.PushCommand;
import dev.stayline.cli.files.ReviewCommand;
import dev.stayline.cli.files.UnarchiveCommand;
import dev.stayline.cli.files.WorktreesCommand;
import dev.stayline.cli.history.ForkCommand;
import dev.stayline.cli.history.HandbackCommand;
import dev.stayline.cli.history.HandoffCommand;
import dev.stayline.cli.history.ImportCommand;
import dev.stayline.cli.history.RewindCommand;
import dev.stayline.cli.history.TurnsCommand;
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
import dev.stayline.cli.session.RetryCommand;
import dev.stayline.cli.session.RunCommand;
import dev.stayline.cli.session.SearchCommand;
import dev.stayline.cli.session.SendCommand;
import dev.stayline.cli.session.SleepCommand;
import dev.stayline.cli.tasks.BoundsCommand;
import dev.stayline.cli.tasks.InboxCommand;
import dev.stayline.cli.tasks.PinCommand;
import dev.stayline.cli.tasks.RaceCommand;
import dev.stayline.cli.tasks.ResumeCommand;
import dev.stayline.cli.tasks.ScheduleCommand;
import dev.stayline.cli.tasks.TopCommand;
import dev.stayline.cli.tasks.UsageCommand;
import dev.stayline.cli.tasks.WaitCommand;
import dev.stayline.cli.terminal.ForwardCommand;
import dev.stayline.cli.terminal.PreviewCommand;
import dev.stayline.cli.terminal.TerminalCommand;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** The commands under one heading of the help. */
record CommandGroup(String heading, List<Class<?>> commands) {
  private static final List<CommandGroup> ALL =
      List.of(
          new CommandGroup(
              "Every day",
              List.of(
                  ChatCommand.class,
                  RunCommand.class,
                  InboxCommand.class,
                  TopCommand.class,
                  ListCommand.class,
                  AttachCommand.class,
                  ApproveCommand.class,
                  DenyCommand.class,
                  DiffCommand.class,
                  MergeCommand.class)),
          new CommandGroup(
              "Sessions",
              List.of(
                  SendCommand.class,
                  LogCommand.class,
                  SearchCommand.class,
                  RetryCommand.class,
                  CancelCommand.class,
                  PinCommand.class,
                  SleepCommand.class,
                  ArchiveCommand.class,
                  UnarchiveCommand.class,
                  CloseCommand.class)),
          new CommandGroup(
              "Leaving agents alone",
              List.of(
                  ScheduleCommand.class,
                  RaceCommand.class,
                  WaitCommand.class,
                  ResumeCommand.class,
                  BoundsCommand.class,
                  UsageCommand.class)),
          new CommandGroup(
              "Going back, and changing agents",
              List.of(
                  TurnsCommand.class,
                  RewindCommand.class,
                  ForkCommand.class,
                  HandoffCommand.class,
                  ImportCommand.class,
                  HandbackCommand.class)),
          new CommandGroup(
              "Files and git",
              List.of(
                  ReviewCommand.class,
                  GitCommand.class,
                  PullRequestCommand.class,
                  FilesCommand.class,
                  PushCommand.class,
                  PullCommand.class,
                  WorktreesCommand.class)),
          new CommandGroup(
              "Terminals and previews",
              List.of(TerminalCommand.class, PreviewCommand.class, ForwardCommand.class)),
          new CommandGroup(
              "Agents and rules",
              List.of(
                  AgentsCommand.class,
                  LoginCommand.class,
                  LogoutCommand.class,
                  ProvidersCommand.class,
                  ProfilesCommand.class,
                  PolicyCommand.class,
                  SandboxCommand.class,
                  ExecCommand.class)),
          new CommandGroup(
              "Devices and access",
              List.of(
                  OpenCommand.class,
                  ExposeCommand.class,
                  PairCommand.class,
                  ShareCommand.class,
                  DevicesCommand.class,
                  TokenCommand.class,
                  ConnectCommand.class,
                  DisconnectCommand.class)),
          new CommandGroup(
              "Records", List.of(ExportCommand.class, VerifyCommand.class, AuditCommand.class)),
          new CommandGroup("Rooms", List.of(RoomCommand.class, DevCommand.class)),
          new CommandGroup(
              "Running the gateway",
              List.of(
                  SetupCommand.class,
                  ServeCommand.class,
                  StatusCommand.class,
                  StopCommand.class,
                  DoctorCommand.class,
                  ReloadCommand.class,
                  ServiceCommand.class,
                  BackupCommand.class,
                  RestoreCommand.class,
                  RecoverCommand.class,
                  PruneCommand.class,
                  StoreCommand.class,
                  HostsCommand.class)),
          new CommandGroup(
              "For other programs",
              List.of(
                  CallCommand.class,
                  AcpCommand.class,
                  McpCommand.class,
                  StdioCommand.class,
                  CompletionCommand.class,
                  WarmUpCommand.class)));

  static List<Class<?>> allCommands() {
    return ALL.stream().flatMap(group -> group.commands().stream()).toList();
  }

  static String nameOf(Class<?> command) {
    return command.getAnnotation(Command.class).name();
  }

  /** It is empty for a command that the help leaves out. */
  static String exampleOf(String name) {
    try (InputStream file = CommandGroup.class.getResourceAsStream("examples.txt")) {
      return new String(requireNonNull(file).readAllBytes(), UTF_8)
          .lines()
          .filter(line -> (line + " ").startsWith("stayline " + name + " "))
          .findFirst()
          .orElse("");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Lists, under their headings, the commands that a help shows. */
  static String listAll(CommandLine.Help help) {
    StringBuilder text = new StringBuilder();
    for (CommandGroup group : ALL) {
      Map<String, CommandLine.Help> shown = new LinkedHashMap<>();
      group.commands().stream()
          .map(CommandGroup::nameOf)
          .filter(help.subcommands()::containsKey)
          .forEach(name -> shown.put(name, help.subcommands().get(name)));
      text.append(help.createHeading("%n%s:%n", group.heading())).append(help.commandList(shown));
      shown.keySet().stream()
          .limit(group.equals(ALL.getFirst()) ? shown.size() : 1)
          .forEach(
              name -> text.append("    $ ").append(exampleOf(name)).append(System.lineSeparator()));
    }
    return text.toString();
  }
}
