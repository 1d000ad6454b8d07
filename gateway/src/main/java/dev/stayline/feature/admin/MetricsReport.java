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
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricMetadata;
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
final class MetricsReport implements Reporting.Readings {
  private static final Logger LOG = System.getLogger(MetricsReport.class.getName());

  /** Made when this class is loaded, which is at the first scrape. */
  private static final PrometheusRegistry OF_THE_PROCESS = new PrometheusRegistry();

  static {
    JvmMemoryMetrics.builder().register(OF_THE_PROCESS);
    JvmGarbageCollectorMetrics.builder().register(OF_THE_PROCESS);
    JvmThreadsMetrics.builder().register(OF_THE_PROCESS);
    ProcessMetrics.builder().register(OF_THE_PROCESS);
  }

  private final Core core;
  private final List<MetricSnapshot> all = new ArrayList<>();

  MetricsReport(Core core) {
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
    OF_THE_PROCESS.scrape().forEach(all::add);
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
    List<CounterDataPointSnapshot> points = new ArrayList<>();
    core.catalogue()
        .outcomes()
        .forEach((outcome, count) ->
            points.add(
                counted(
                    Labels.of("operation", outcome.operation(), "code", outcome.code()), count)));
    all.add(new CounterSnapshot(metadata("calls", "Calls of operations that have ended"), points));
  }

  @Override
  public void counter(String name, String help, Number value) {
    all.add(new CounterSnapshot(metadata(name, help), List.of(counted(Labels.EMPTY, value))));
  }

  @Override
  public void gauge(String name, String help, Number value) {
    all.add(new GaugeSnapshot(metadata(name, help), List.of(gauged(Labels.EMPTY, value))));
  }

  @Override
  public void gauge(String name, String help, String label, Map<String, ? extends Number> values) {
    List<GaugeDataPointSnapshot> points = new ArrayList<>();
    values.forEach((which, value) -> points.add(gauged(Labels.of(label, which), value)));
    all.add(new GaugeSnapshot(metadata(name, help), points));
  }

  private static MetricMetadata metadata(String name, String help) {
    return new MetricMetadata("stayline_" + name, help);
  }

  private static CounterDataPointSnapshot counted(Labels labels, Number value) {
    return new CounterDataPointSnapshot(value.doubleValue(), labels, null, 0);
  }

  private static GaugeDataPointSnapshot gauged(Labels labels, Number value) {
    return new GaugeDataPointSnapshot(value.doubleValue(), labels, null);
  }
}
