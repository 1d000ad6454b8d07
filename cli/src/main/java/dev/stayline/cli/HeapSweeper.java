package dev.stayline.cli;

import java.lang.management.ManagementFactory;
import java.time.Duration;

/**
 * Asks for a full collection whenever the heap has grown. Java 25's serial collector never makes
 * one while it can still grow the heap, so old garbage would take a quarter of the machine's
 * memory.
 */
final class HeapSweeper implements Runnable {
  private static final Duration PERIOD = Duration.ofSeconds(1);
  private static final long LEAST_GROWTH = 8 << 20;
  private static final long FIRST_FOLLOW_UP = 4;
  private static final long LAST_FOLLOW_UP = 512;

  private HeapSweeper() {}

  static void start() {
    Thread.ofPlatform().daemon().name("heap").start(new HeapSweeper());
  }

  @Override
  public void run() {
    try {
      long usual = Runtime.getRuntime().totalMemory();
      awaitGrowth(Long.MAX_VALUE);
      // Asked only now, since the answer takes time and memory that most commands never need spend.
      while (collectorIsSerial()) {
        System.gc();
        // One in the middle of a burst leaves the heap large, so others follow, ever more seldom.
        for (long periods = FIRST_FOLLOW_UP;
            periods <= LAST_FOLLOW_UP && Runtime.getRuntime().totalMemory() > usual + usual / 2;
            periods *= 2) {
          awaitGrowth(periods);
          System.gc();
        }
        usual = Runtime.getRuntime().totalMemory();
        awaitGrowth(Long.MAX_VALUE);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Growth is in proportion, so that a large heap, which is slow to collect, is collected seldom.
   */
  private static void awaitGrowth(long maxPeriods) throws InterruptedException {
    long size = Runtime.getRuntime().totalMemory();
    for (long waited = 0;
        waited < maxPeriods
            && Runtime.getRuntime().totalMemory() < size + Math.max(LEAST_GROWTH, size / 8);
        waited++) {
      Thread.sleep(PERIOD);
    }
  }

  private static boolean collectorIsSerial() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .anyMatch(collector -> collector.getName().equals("MarkSweepCompact"));
  }
}
