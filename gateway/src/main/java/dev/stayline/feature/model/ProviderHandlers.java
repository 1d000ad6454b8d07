package dev.stayline.feature.model;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.agent.Roster;
import dev.stayline.core.catalogue.BlockingWork;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.provider.Providers;
import dev.stayline.ground.store.Journal;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.ProviderOperations;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.ProviderOperations.ProfileList;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;

/**
 * The handlers of the operations on providers and profiles.
 *
 * @param openBridge makes sure that the model bridge listens
 */
public record ProviderHandlers(
    Providers providers, Roster roster, Change openBridge, BlockingWork work, Journal journal) {
  /** Work that blocks. */
  public interface Change {
    void make() throws IOException;
  }

  public void addTo(Catalogue catalogue) {
    catalogue.addImmediate(ProviderOperations.LIST, (_, _) -> providers.list());
    catalogue.add(
        ProviderOperations.SET,
        (in, call) ->
            change(
                call,
                "provider.changed",
                in.name() + " at " + in.baseUrl(),
                () -> {
                  openBridge.make();
                  providers.set(in);
                }));
    catalogue.add(
        ProviderOperations.REMOVE,
        (in, call) ->
            change(call, "provider.removed", in.name(), () -> providers.remove(in.name())));
    catalogue.addImmediate(
        ProviderOperations.PROFILES,
        (_, _) ->
            new ProfileList(
                providers.profiles().stream().map(ProviderHandlers::withoutSecrets).toList()));
    catalogue.add(
        ProviderOperations.SET_PROFILE,
        (in, call) ->
            change(
                call,
                "profile.changed",
                in.name(),
                () -> {
                  PolicyOperations.checkCount(requireNonNullElse(in.rules(), List.of()));
                  roster.check(in);
                  providers.putProfile(in.name(), in);
                }));
    catalogue.add(
        ProviderOperations.REMOVE_PROFILE,
        (in, call) ->
            change(
                call, "profile.removed", in.name(), () -> providers.putProfile(in.name(), null)));
  }

  private CompletableFuture<None> change(Call call, String action, String subject, Change change) {
    return work.change(
        call,
        "the home",
        () -> {
          change.make();
          return journal.write(call.device().did(action, null, null, subject)).join();
        });
  }

  private static Profile withoutSecrets(Profile profile) {
    List<JsonNode> servers =
        profile.mcpServers() == null
            ? null
            : profile.mcpServers().stream()
                .<JsonNode>map(server ->
                    Json.object()
                        .put("name", Json.text(server, "name"))
                        .put(server.has("url") ? "url" : "command", "…"))
                .toList();
    return new Profile(
        profile.name(),
        profile.agent(),
        profile.provider(),
        profile.model(),
        profile.instructions(),
        servers,
        profile.rules(),
        profile.maxTokens(),
        profile.maxCalls(),
        profile.maxBytes());
  }
}
