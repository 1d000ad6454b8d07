package dev.stayline.feature.model;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.provider.ProviderWriter;
import dev.stayline.core.provider.Providers;
import dev.stayline.ground.store.Write;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.ProviderOperations.ProfileList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The handlers of the operations on providers and profiles.
 *
 * @param openBridge makes sure that the model bridge listens
 */
record ProviderHandlers(Core core, ProviderWriter writer, Runnable openBridge) {
  void addTo(Catalogue catalogue) {
    Providers providers = core.providers();
    catalogue.addImmediate(ProviderOperations.LIST, (_, _) -> providers.list());
    catalogue.add(
        ProviderOperations.SET,
        (in, call) ->
            change(
                call,
                "provider.changed",
                in.name() + " at " + in.baseUrl(),
                audit -> {
                  openBridge.run();
                  writer.set(in, audit);
                }));
    catalogue.add(
        ProviderOperations.REMOVE,
        (in, call) ->
            change(
                call,
                "provider.removed",
                in.name(),
                audit -> writer.removeProvider(in.name(), audit)));
    catalogue.addImmediate(
        ProviderOperations.PROFILES,
        (_, _) ->
            new ProfileList(providers.profiles().stream().map(Profile::withoutSecrets).toList()));
    catalogue.add(
        ProviderOperations.SET_PROFILE,
        (in, call) ->
            change(
                call,
                "profile.changed",
                in.name(),
                audit -> {
                  PolicyOperations.checkCount(requireNonNullElse(in.rules(), List.of()));
                  core.roster().check(in);
                  writer.set(withKeptServers(in), audit);
                }));
    catalogue.add(
        ProviderOperations.REMOVE_PROFILE,
        (in, call) ->
            change(
                call,
                "profile.removed",
                in.name(),
                audit -> writer.removeProfile(in.name(), audit)));
  }

  /** MCP servers that come back as {@code profile.list} gave them stay as they are. */
  private Profile withKeptServers(Profile given) {
    for (Profile earlier : core.providers().profiles()) {
      if (earlier.name().equals(given.name())
          && given.mcpServers() != null
          && given.mcpServers().equals(earlier.withoutSecrets().mcpServers())) {
        core.providers()
            .problemOf(earlier)
            .ifPresent(problem -> {
              throw ErrorCode.INVALID_PARAMS.because("Give its MCP servers again: %s", problem);
            });
        return Json.MAPPER.treeToValue(
            Json.tree(given)
                .asObject()
                .set("mcpServers", Json.tree(requireNonNull(earlier.mcpServers()))),
            Profile.class);
      }
    }
    return given;
  }

  private CompletableFuture<None> change(
      Call call, String action, String subject, Consumer<Write> change) {
    return core.work()
        .change(
            call,
            "the store",
            () -> {
              change.accept(call.device().audit(action, null, null, subject));
              return None.NONE;
            });
  }
}
