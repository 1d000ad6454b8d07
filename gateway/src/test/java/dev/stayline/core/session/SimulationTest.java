package dev.stayline.core.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.SplittableRandom;
import java.util.logging.Logger;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class SimulationTest {
  private static final Logger RUNNER_LOG = Logger.getLogger(SessionRunner.class.getName());

  private static final long SCALE = Boolean.getBoolean("long") ? 10 : 1;

  @BeforeAll
  static void silenceExpectedFaults() {
    RUNNER_LOG.setUseParentHandlers(false);
  }

  @AfterAll
  static void restoreTheLog() {
    RUNNER_LOG.setUseParentHandlers(true);
  }

  private static int run(String label, Simulation simulation) throws IOException {
    try {
      return simulation.run();
    } catch (AssertionError e) {
      throw new AssertionError(label + ": " + e.getMessage(), e);
    }
  }

  static LongStream seeds() {
    return LongStream.rangeClosed(1, SCALE);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void thePromisesHoldThroughACrashAtEveryStep(long seed) throws IOException {
    int steps = run("seed " + seed, new Simulation(seed, _ -> false, _ -> false));
    assertThat(steps).isGreaterThan(200);
    for (int step = 1; step <= steps; step++) {
      int chosen = step;
      run(
          "seed " + seed + ", crash at " + step,
          new Simulation(seed, at -> at == chosen, _ -> false));
    }
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void thePromisesHoldThroughAnOrderlyStopAtEveryStep(long seed) throws IOException {
    int steps = run("seed " + seed, new Simulation(seed, _ -> false, _ -> false));
    for (int step = 1; step <= steps; step++) {
      int chosen = step;
      run(
          "seed " + seed + ", stop at " + step,
          new Simulation(seed, _ -> false, _ -> false).stoppingAt(at -> at == chosen));
    }
  }

  @Test
  void thePromisesHoldThroughManyOrderlyStops() throws IOException {
    for (long seed = 0; seed < 50 * SCALE; seed++) {
      var stops = new SplittableRandom(seed);
      run(
          "seed " + seed,
          new Simulation(seed, _ -> false, _ -> false).stoppingAt(_ -> stops.nextInt(80) == 0));
    }
  }

  @Test
  void thePromisesHoldThroughManyCrashesAndDiskFailures() throws IOException {
    for (long seed = 0; seed < 200 * SCALE; seed++) {
      var faults = new SplittableRandom(seed);
      run(
          "seed " + seed,
          new Simulation(seed, _ -> faults.nextInt(40) == 0, _ -> faults.nextInt(12) == 0));
    }
  }
}
