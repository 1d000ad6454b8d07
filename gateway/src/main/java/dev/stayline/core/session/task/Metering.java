package dev.stayline.core.session.task;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.session.state.Allowance;
import dev.stayline.core.session.state.Ledger;
import dev.stayline.core.session.state.Meter;
import dev.stayline.core.session.state.OpenTurn;
import dev.stayline.core.session.state.SessionCheckpoint;
import dev.stayline.core.session.state.SessionEnvironment;
import dev.stayline.ground.store.UsageRecord;
import dev.stayline.protocol.event.EventData;
import dev.stayline.protocol.event.Setting;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.ProviderOperations.Profile;
import dev.stayline.protocol.operation.Spent;
import dev.stayline.protocol.text.Excerpt;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Counts what turns use. A record is stored in the commit of the events that it comes from, and so
 * exactly once. Agents report a running cost, of which only the growth counts.
 */
public record Metering(
    SessionCheckpoint checkpoint, Ledger ledger, SessionEnvironment environment) {
  /** Takes a {@code usage_update}. */
  public void reported(JsonNode update) {
    Meter meter = checkpoint.meter;
    environment
        .agents()
        .recognise(checkpoint.agent())
        .flatMap(agent -> agent.quotaIn(update, checkpoint.origin.agent()))
        .ifPresent(quota -> meter.quota = quota);
    double amount = update.at("/cost/amount").doubleValue(0);
    // Agents say 0 for a model whose price they do not know.
    if (!(amount > 0 && amount < 1e9) || checkpoint.agentSessionId == null) {
      return;
    }
    Double before = meter.noteCost(checkpoint.agentSessionId, amount);
    // With nothing before, it may hold the turns that were forked or imported.
    if (before == null || requireNonNull(checkpoint.process).promptedMillis == null) {
      return;
    }
    // Some agents count from nothing in each process.
    double growth = amount >= before ? amount - before : amount;
    String currency = Json.text(update.path("cost"), "currency", Spent.DOLLARS);
    meter.told =
        meter.told.plus(
            new Spent(0, 0, null, null, null, growth, Excerpt.of(currency, 8), false, 0, 0));
    checkpoint.allowances().forEach(allowance -> allowance.cost += growth);
    if (checkpoint.turn == null && growth > 0) {
      record(0, 0);
    }
  }

  /** Takes what the agent says as it stops. */
  public void stopped(JsonNode result) {
    JsonNode usage = result.path("usage");
    long input = count(usage, "inputTokens");
    long output = count(usage, "outputTokens");
    long cached = count(usage, "cachedReadTokens");
    boolean inputHasCached = cached <= input && count(usage, "totalTokens") == input + output;
    if (input + output + cached > 0) {
      checkpoint.meter.told =
          checkpoint.meter.told.plus(
              tokens(
                  inputHasCached ? input - cached : input + count(usage, "cachedWriteTokens"),
                  output,
                  cached,
                  false));
    }
  }

  private static long count(JsonNode usage, String name) {
    return Math.clamp(usage.path(name).longValue(0), 0, 1L << 40);
  }

  void bridged(EventData.ModelUsed use) {
    if (use.inputTokens() + use.outputTokens() > 0) {
      checkpoint.meter.bridged =
          checkpoint.meter.bridged.plus(
              tokens(use.inputTokens(), use.outputTokens(), 0, use.estimated()));
      if (checkpoint.turn == null) {
        record(0, 0);
      }
    }
  }

  private static Spent tokens(long input, long output, long cached, boolean estimated) {
    return new Spent(0, 0, input, output, cached, null, Spent.DOLLARS, estimated, 0, 0);
  }

  void turnEnded(OpenTurn turn) {
    if (turn.delivered) {
      long now = environment.time().wallMillis();
      long millis = Math.max(0, now - requireNonNullElse(turn.deliveredMillis, now));
      checkpoint.allowances().forEach(allowance -> allowance.millis += millis);
      record(1, Math.round(millis / 1000.0));
    }
  }

  private void record(int turns, long seconds) {
    Meter meter = checkpoint.meter;
    // The bridge sees every call, while some agents report only their last.
    Spent tokens = meter.bridged.inputTokens() != null ? meter.bridged : meter.told;
    String model = model();
    boolean agentTellsCost = meter.reported.getOrDefault(checkpoint.agentSessionId, 0.0) > 0;
    Double estimate = agentTellsCost ? null : estimate(tokens, model);
    Double cost = meter.told.cost() != null ? meter.told.cost() : estimate;
    Spent spent =
        new Spent(
            turns,
            seconds,
            tokens.inputTokens(),
            tokens.outputTokens(),
            tokens.cachedTokens(),
            cost,
            meter.told.currency(),
            tokens.estimated() || estimate != null,
            tokens.inputTokens() == null ? turns : 0,
            cost == null ? turns : 0);
    for (Allowance allowance : checkpoint.allowances()) {
      allowance.cost += requireNonNullElse(estimate, 0.0);
      if (cost == null
          && !agentTellsCost
          && turns > 0
          && allowance.bounds.cost() != null
          && !allowance.toldOfUnknownCost) {
        allowance.toldOfUnknownCost = true;
        ledger.notice(
            "The bound on cost does not hold, since %s has reported no cost. Give its model a price under [prices] in stayline.toml, or set a bound on time."
                .formatted(checkpoint.origin.agent()));
      }
    }
    ledger.addUsage(
        new UsageRecord(
            environment.time().wallMillis(),
            ledger.summary().sessionId(),
            checkpoint.origin.agent(),
            model,
            requireNonNullElse(checkpoint.repository, checkpoint.origin.cwd()),
            spent,
            meter.quota));
    meter.total = requireNonNullElse(meter.total, Spent.NOTHING).plus(spent);
    meter.told = Spent.NOTHING;
    meter.bridged = Spent.NOTHING;
    meter.quota = null;
  }

  private @Nullable Double estimate(Spent tokens, String model) {
    Long input = tokens.inputTokens();
    return input == null
        ? null
        : environment
            .prices()
            .of(model, checkpoint.origin.agent())
            .map(price ->
                price.of(
                    input,
                    requireNonNull(tokens.outputTokens()),
                    requireNonNull(tokens.cachedTokens())))
            .orElse(null);
  }

  /** It is empty if the agent does not say. */
  private String model() {
    return checkpoint.plainSettings().stream()
        .filter(setting -> Setting.MODEL.equals(setting.category()))
        .findFirst()
        .map(setting -> Excerpt.of(setting.value().stringValue(""), 200))
        .or(() -> environment.agents().profile(checkpoint.agent()).map(Profile::model))
        .orElse("");
  }
}
