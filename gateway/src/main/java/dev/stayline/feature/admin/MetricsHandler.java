package dev.stayline.feature.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.core.connection.OpenConnections;
import dev.stayline.feature.cluster.Cluster;
import dev.stayline.feature.workspace.FileWork;
import dev.stayline.ground.process.Supervisor;
import dev.stayline.ground.store.GroupCommitJournal;
import dev.stayline.ground.store.SessionRow;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Release;
import dev.stayline.protocol.StaylineException;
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
import org.jspecify.annotations.Nullable;

/**
 * Reads what the parts count anyway, so a gateway that nobody scrapes pays nothing. No label holds
 * a user's words.
 */
public record MetricsHandler(
    Catalogue catalogue,
    OpenConnections board,
    GroupCommitJournal journal,
    Store store,
    Supervisor supervisor,
    @Nullable Cluster cluster,
    Runnable requireReady,
    Home home) {
  private static final Logger LOG = System.getLogger(MetricsHandler.class.getName());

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

  public void addTo(FileWork work) {
    catalogue.add(
        UpkeepOperations.METRICS, (_, call) -> work.read(call, "the metrics", this::scrape));
  }

  private UpkeepOperations.Metrics scrape() throws IOException {
    GroupCommitJournal.Tally tally = journal.tally();
    List<MetricSnapshot> all =
        new ArrayList<>(
            List.of(
                gauge(
                    "build",
                    "The version that is running",
                    Map.of(Labels.of("version", Release.VERSION), 1)),
                gauge("ready", "Whether /readyz passes", isReady() ? 1 : 0),
                gauge("agents_running", "Agents' processes on this host", supervisor.running()),
                gauge("agents_limit", "The limit running_agents", supervisor.capacity()),
                gauge("connections", "Clients' open connections", board.connections()),
                gauge(
                    "subscriptions",
                    "Sessions and lists that are being followed",
                    board.feeds.size()),
                gauge(
                    "home_free_bytes",
                    "Room on the disk of the home",
                    home.folder().toFile().getUsableSpace()),
                counter("events", "Events that this host has stored", board.feeds.eventsStored()),
                counter("event_bytes", "The size of those events", board.feeds.bytesStored()),
                counter("commits", "Commits that were synced", tally.commits()),
                counter("commit_writes", "Writes in those commits", tally.writes()),
                counter("commit_seconds", "Time spent in those commits", tally.nanos() / 1e9),
                counter("commit_failures", "Commits that failed", tally.failures()),
                calls()));
    try {
      all.add(sessions());
    } catch (StoreException e) {
      LOG.log(Level.DEBUG, "The other metrics are needed most while the store is away", e);
    }
    if (cluster != null) {
      Map<Labels, Integer> hosts = new HashMap<>();
      cluster.hosts().known().stream()
          .filter(host -> !host.isRetired())
          .forEach(host -> hosts.put(Labels.of("host", host.name()), host.live() ? 1 : 0));
      all.add(
          gauge("host_reachable", "Whether a host held its lease when last seen from here", hosts));
    }
    OfTheProcess.REGISTRY.scrape().forEach(all::add);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, new MetricSnapshots(all));
    return new UpkeepOperations.Metrics(text.toString(UTF_8));
  }

  private boolean isReady() {
    try {
      requireReady.run();
      return true;
    } catch (StaylineException notReady) {
      return false;
    }
  }

  private MetricSnapshot sessions() {
    List<SessionRow> active = store.activeSessions();
    Map<Labels, Long> counts = new HashMap<>();
    for (SessionState state :
        List.of(
            SessionState.STARTING,
            SessionState.IDLE,
            SessionState.RUNNING,
            SessionState.REQUIRES_ACTION)) {
      counts.put(
          Labels.of("state", state.toString()),
          active.stream().filter(row -> row.summary().state() == state).count());
    }
    return gauge("sessions", "This host's sessions that are awake", counts);
  }

  private MetricSnapshot calls() {
    CounterSnapshot.Builder calls =
        CounterSnapshot.builder()
            .name("stayline_calls")
            .help("Calls of operations that have ended");
    catalogue
        .outcomes()
        .forEach((outcome, count) ->
            calls.dataPoint(
                CounterSnapshot.CounterDataPointSnapshot.builder()
                    .labels(Labels.of("operation", outcome.operation(), "code", outcome.code()))
                    .value(count.doubleValue())
                    .build()));
    return calls.build();
  }

  private static MetricSnapshot counter(String name, String help, Number value) {
    return CounterSnapshot.builder()
        .name("stayline_" + name)
        .help(help)
        .dataPoint(
            CounterSnapshot.CounterDataPointSnapshot.builder().value(value.doubleValue()).build())
        .build();
  }

  private static MetricSnapshot gauge(String name, String help, long value) {
    return gauge(name, help, Map.of(Labels.EMPTY, value));
  }

  private static MetricSnapshot gauge(
      String name, String help, Map<Labels, ? extends Number> values) {
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name("stayline_" + name).help(help);
    values.forEach((labels, value) ->
        gauge.dataPoint(
            GaugeSnapshot.GaugeDataPointSnapshot.builder()
                .labels(labels)
                .value(value.doubleValue())
                .build()));
    return gauge.build();
  }
}
