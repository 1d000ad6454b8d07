package dev.stayline.cli.agents;

import dev.stayline.cli.admin.DoctorCommand;
import dev.stayline.cli.common.ClientCommand;
import dev.stayline.feature.model.CheckOperations;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Api;
import dev.stayline.protocol.operation.ProviderOperations.Named;
import dev.stayline.protocol.operation.ProviderOperations.ProviderList;
import dev.stayline.protocol.operation.ProviderOperations.SetProvider;
import dev.stayline.protocol.operation.ProviderOperations.VoiceApi;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "providers",
    description = "List the providers of models, whose keys the gateway keeps.",
    subcommands = {
      ProvidersCommand.Add.class,
      ProvidersCommand.Try.class,
      ProvidersCommand.Remove.class
    })
public final class ProvidersCommand extends ClientCommand {
  @Override
  public Integer call() {
    ProviderList list = ask(ProviderOperations.LIST, None.NONE);
    if (json || list.providers().isEmpty()) {
      return report(
          list,
          "No providers. For Ollama: stayline providers add local http://127.0.0.1:11434/v1 --model NAME");
    }
    io.table(
        List.of("NAME", "API", "URL", "KEY", "VOICE", "MODELS"),
        list.providers().stream()
            .map(provider ->
                List.of(
                    provider.name(),
                    provider.api().toString(),
                    provider.baseUrl(),
                    provider.hasKey() ? "yes" : "no",
                    Objects.toString(provider.voice(), ""),
                    String.join(", ", provider.models()))));
    return DONE;
  }

  @Command(name = "add", description = "Register a provider, or replace it.")
  static final class Add extends ClientCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "What to call it.")
    String name = "";

    @Parameters(
        index = "1",
        paramLabel = "URL",
        description = "Its base URL, such as https://api.openai.com/v1.")
    String baseUrl = "";

    @Option(
        names = "--api",
        paramLabel = "API",
        description = "One of: ${COMPLETION-CANDIDATES}. The default is openai-chat.")
    Api api = Api.OPENAI_CHAT;

    @Option(
        names = "--model",
        paramLabel = "NAME",
        description = "A model to offer. May be repeated; the first is the default.")
    List<String> models = new ArrayList<>();

    @Option(
        names = "--ask-key",
        description =
            "Read its key from standard input, which keeps it out of the shell's history.")
    boolean askKey;

    @Option(
        names = "--voice",
        paramLabel = "SHAPE",
        description = "Its realtime voice, if it has one: ${COMPLETION-CANDIDATES}.")
    @Nullable VoiceApi voice;

    @Option(names = "--voice-model", paramLabel = "NAME", description = "The model for calls.")
    @Nullable String voiceModel;

    @Option(names = "--voice-name", paramLabel = "NAME", description = "The voice that speaks.")
    @Nullable String voiceName;

    @Option(
        names = "--context-tokens",
        paramLabel = "N",
        description = "The size of its models' context, by which agents know when to compact.")
    @Nullable Long contextTokens;

    @Option(names = "--text-only", description = "Its models take no pictures.")
    boolean textOnly;

    @Override
    public Integer call() throws IOException {
      SetProvider provider =
          new SetProvider(
              name,
              api,
              baseUrl,
              models,
              null,
              voice,
              voiceModel,
              voiceName,
              contextTokens,
              textOnly ? true : null);
      once(ProviderOperations.SET, askKey ? provider.withKey(io.readSecret("Key: ")) : provider);
      return report(
          None.NONE,
          (api.isOpenAi()
                  ? "Registered. `stayline agents` shows it with the built-in agent; `stayline profiles add` joins it to another."
                  : "Registered. Join it to an agent with `stayline profiles add NAME --agent AGENT --provider %s`."
                      .formatted(name))
              + " `stayline providers check %s` tries it.".formatted(name));
    }
  }

  @Command(
      name = "check",
      description = "Try a provider's address, key, models and voice, and say what is wrong.")
  static final class Try extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The provider.")
    String name = "";

    @Override
    public Integer call() {
      return DoctorCommand.report(this, once(CheckOperations.PROVIDER, new Named(name)));
    }
  }

  @Command(name = "remove", description = "Forget a provider and its key.")
  static final class Remove extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = "The provider.")
    String name = "";

    @Override
    public Integer call() {
      return report(once(ProviderOperations.REMOVE, new Named(name)), "Removed.");
    }
  }
}
