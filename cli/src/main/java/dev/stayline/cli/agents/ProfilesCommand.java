package dev.stayline.cli.agents;

import dev.stayline.cli.admin.DoctorCommand;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.feature.model.CheckOperations;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Named;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.ProviderOperations.ProfileList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "profiles",
    description =
        "List the profiles: agents with their settings, used wherever an agent's name is.",
    subcommands = {
      ProfilesCommand.Add.class,
      ProfilesCommand.Try.class,
      ProfilesCommand.Remove.class
    })
public final class ProfilesCommand extends ClientCommand {
  @Override
  public Integer call() {
    ProfileList list = ask(ProviderOperations.PROFILES, None.NONE);
    if (json || list.profiles().isEmpty()) {
      return report(list, "No profiles. Try `stayline profiles add --help`.");
    }
    io.table(
        List.of("NAME", "AGENT", "PROVIDER", "MODEL", "TOKENS"),
        list.profiles().stream()
            .map(profile ->
                List.of(
                    profile.name(),
                    profile.agentName(),
                    Objects.toString(profile.provider(), ""),
                    Objects.toString(profile.model(), ""),
                    Objects.toString(profile.maxTokens(), ""))));
    return DONE;
  }

  @Command(
      name = "add",
      description =
          "Save a profile, or replace all of it. For MCP servers and rules, use stayline.toml or `stayline call profile.set`.")
  static final class Add extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "What to call it.")
    String name = "";

    @Option(
        names = "--agent",
        paramLabel = "NAME",
        description = "The agent. The default is the built-in one.")
    @Nullable String agent;

    @Option(
        names = "--provider",
        paramLabel = "NAME",
        description =
            "The provider, reached through the gateway. Without one, the agent uses its own login.")
    @Nullable String provider;

    @Option(names = "--model", paramLabel = "NAME", description = "The model.")
    @Nullable String model;

    @Option(
        names = "--instructions",
        paramLabel = "TEXT",
        description = "What the agent is told before the conversation.")
    @Nullable String instructions;

    @Option(
        names = "--max-tokens",
        paramLabel = "N",
        description = "The most tokens for each session.")
    @Nullable Long maxTokens;

    @Option(
        names = "--max-calls",
        paramLabel = "N",
        description = "The most calls to the provider for each session.")
    @Nullable Long maxCalls;

    @Option(
        names = "--fallback",
        paramLabel = "NAME",
        split = ",",
        description = "The agents that take over, in order, at a usage limit.")
    @Nullable List<String> fallback;

    @Override
    public Integer call() {
      once(
          ProviderOperations.SET_PROFILE,
          new Profile(
              name,
              agent,
              provider,
              model,
              instructions,
              null,
              null,
              maxTokens,
              maxCalls,
              null,
              fallback));
      return report(
          None.NONE,
          ask(GatewayOperations.AGENTS, None.NONE).agents().stream()
              .filter(each -> each.name().equals(name) && !each.ready())
              .findAny()
              .map(each -> "Saved, but it is not ready: " + each.hint())
              .orElse("Saved. Try `stayline chat %s`.".formatted(name)));
    }
  }

  @Command(
      name = "check",
      description = "Try a profile's agent, and its provider or login, and say what is wrong.")
  static final class Try extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The profile.")
    String name = "";

    @Override
    public Integer call() {
      return DoctorCommand.report(this, once(CheckOperations.PROFILE, new Named(name)));
    }
  }

  @Command(name = "remove", description = "Forget a profile.")
  static final class Remove extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The profile.")
    String name = "";

    @Override
    public Integer call() {
      return report(once(ProviderOperations.REMOVE_PROFILE, new Named(name)), "Removed.");
    }
  }
}
