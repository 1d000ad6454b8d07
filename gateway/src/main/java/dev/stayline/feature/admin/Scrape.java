package dev.stayline.feature.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.Core;
import dev.stayline.core.Reporting;
import dev.stayline.core.feed.Feeds;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.UpkeepOperations;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmGarbageCollectorMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmThreadsMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One reading of the metrics. It takes what the parts count anyway, so a gateway that nobody
 * scrapes pays nothing.
 */
final class Scrape implements Reporting.Readings {
  private static final Logger LOG = System.getLogger(Scrape.class.getName());

  /** Loaded at the first scrape. */
  private static final class OfTheProcess {
    static final PrometheusRegistry REGISTRY = new PrometheusRegistry();

    static {
      JvmMemoryMetrics.builder().register(REGISTRY);
      JvmGarbageCollectorMetrics.builder().register(REGISTRY);
      JvmThreadsMetrics.builder().register(REGISTRY);
      ProcessMetrics.builder().register(REGISTRY);
    }
  }

  private final Core core;
  private final List<MetricSnapshot> all = new ArrayList<>();

  Scrape(Core core) {
    this.core = core;
  }

  /** Blocks. */
  UpkeepOperations.Metrics take() throws IOException {
    Feeds feeds = core.feeds();
    gauge("build", "The version that is running", "version", Map.of(Release.VERSION, 1));
    gauge("agents_running", "Agents' processes on this host", core.supervisor().running());
    gauge("agents_limit", "The limit running_agents", core.supervisor().capacity());
    gauge("connections", "Clients' open connections", core.connections().connections());
    gauge("subscriptions", "Sessions and lists that are being followed", feeds.size());
    gauge(
        "home_free_bytes",
        "Room on the disk of the home",
        core.home().folder().toFile().getUsableSpace());
    counter("events", "Events that this host has stored", feeds.eventsStored());
    counter("event_bytes", "The size of those events", feeds.bytesStored());
    countCalls();
    try {
      countSessions();
    } catch (StoreException e) {
      LOG.log(Level.DEBUG, "The other metrics are needed most while the store is away", e);
    }
    core.reporting().measure(this);
    OfTheProcess.REGISTRY.scrape().forEach(all::add);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, new MetricSnapshots(all));
    return new UpkeepOperations.Metrics(text.toString(UTF_8));
  }

  private void countSessions() {
    List<SessionRow> active = core.store().activeSessions();
    Map<String, Long> counts = new HashMap<>();
    for (SessionState state :
        List.of(
            SessionState.STARTING,
            SessionState.IDLE,
            SessionState.RUNNING,
            SessionState.REQUIRES_ACTION)) {
      counts.put(
          state.toString(), active.stream().filter(row -> row.summary().state() == state).count());
    }
    gauge("sessions", "This host's sessions that are awake", "state", counts);
  }

  private void countCalls() {
    CounterSnapshot.Builder calls =
        CounterSnapshot.builder()
            .name("stayline_calls")
            .help("Calls of operations that have ended");
    core.catalogue()
        .outcomes()
        .forEach((outcome, count) ->
            calls.dataPoint(
                CounterSnapshot.CounterDataPointSnapshot.builder()
                    .labels(Labels.of("operation", outcome.operation(), "code", outcome.code()))
                    .value(count.doubleValue())
                    .build()));
    all.add(calls.build());
  }

  @Override
  public void counter(String name, String help, Number value) {
    all.add(
        CounterSnapshot.builder()
            .name("stayline_" + name)
            .help(help)
            .dataPoint(
                CounterSnapshot.CounterDataPointSnapshot.builder()
                    .value(value.doubleValue())
                    .build())
            .build());
  }

  @Override
  public void gauge(String name, String help, Number value) {
    all.add(
        GaugeSnapshot.builder()
            .name("stayline_" + name)
            .help(help)
            .dataPoint(point(Labels.EMPTY, value))
            .build());
  }

  @Override
  public void gauge(String name, String help, String label, Map<String, ? extends Number> values) {
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name("stayline_" + name).help(help);
    values.forEach((which, value) -> gauge.dataPoint(point(Labels.of(label, which), value)));
    all.add(gauge.build());
  }

  private static GaugeSnapshot.GaugeDataPointSnapshot point(Labels labels, Number value) {
    return GaugeSnapshot.GaugeDataPointSnapshot.builder()
        .labels(labels)
        .value(value.doubleValue())
        .build();
  }
}
