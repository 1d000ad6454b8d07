package dev.stayline.core;

import dev.stayline.protocol.operation.GatewayOperations.Capability;
import dev.stayline.protocol.operation.GatewayOperations.Check;
import dev.stayline.protocol.operation.InboxItem;
import dev.stayline.protocol.operation.None;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Collects what the parts of a gateway say of themselves to the inbox, {@code doctor}, {@code
 * /metrics} and {@code gateway.capabilities}. It is filled before the doors open, and only read
 * afterwards.
 */
public final class Reporting {
  /** Receives the values for one request to {@code /metrics}. No label may hold a user's words. */
  public interface Readings {
    void counter(String name, String help, Number value);

    void gauge(String name, String help, Number value);

    void gauge(String name, String help, String label, Map<String, ? extends Number> values);
  }

  /** A part's own troubles, for the inbox. */
  public interface Problems {
    /** Blocks. */
    Stream<InboxItem> list();

    /** Takes an item out, if it is this part's. */
    CompletableFuture<None> dismiss(String itemId);
  }

  private final List<Problems> problems = new ArrayList<>();
  private final List<Supplier<Stream<Check>>> checks = new ArrayList<>();
  private final List<Supplier<Stream<Check>>> reach = new ArrayList<>();
  private final List<Consumer<Readings>> metrics = new ArrayList<>();
  private final List<Supplier<Stream<Capability>>> capabilities = new ArrayList<>();
  private final List<LongSupplier> changes = new ArrayList<>();

  /** The source may block. */
  public void addChecks(Supplier<Stream<Check>> source) {
    checks.add(source);
  }

  /** Adds checks that {@code gateway.status} gives too. The source never blocks. */
  public void addReach(Supplier<Stream<Check>> source) {
    reach.add(source);
    checks.add(source);
  }

  public List<Check> reach() {
    return reach.stream().flatMap(Supplier::get).toList();
  }

  public void addProblems(Problems source) {
    problems.add(source);
  }

  public List<Problems> problems() {
    return problems;
  }

  public void addMetrics(Consumer<Readings> source) {
    metrics.add(source);
  }

  /** Adds capabilities that come and go, with a count of how often they have. */
  public void addCapabilities(Supplier<Stream<Capability>> source, LongSupplier changeCount) {
    capabilities.add(source);
    changes.add(changeCount);
  }

  /** Blocks. */
  public List<Check> checks() {
    return checks.stream().flatMap(Supplier::get).toList();
  }

  public void measure(Readings readings) {
    metrics.forEach(source -> source.accept(readings));
  }

  public Stream<Capability> capabilities() {
    return capabilities.stream().flatMap(Supplier::get);
  }

  /** Returns a number that rises whenever the capabilities change. */
  public long generation() {
    return 1 + changes.stream().mapToLong(LongSupplier::getAsLong).sum();
  }
}
