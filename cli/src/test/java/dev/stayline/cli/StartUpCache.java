package dev.stayline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.client.Endpoint;
import dev.stayline.client.HttpCalls;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import java.net.URI;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;

/**
 * Java's record of the classes that a gateway loads, which takes much of the work off each of the
 * tests' many starts. It is made once for each build of the jar, by whichever test comes first.
 */
final class StartUpCache {
  static final Path FILE = findOrCreate();

  private StartUpCache() {}

  private static Path findOrCreate() {
    Path file = Installation.JAR.resolveSibling("tests.aot");
    try (var channel =
            FileChannel.open(
                file.resolveSibling("tests.aot.lock"),
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE);
        var _ = channel.lock()) {
      if (file.toFile().lastModified() <= Installation.JAR.toFile().lastModified()) {
        create(file);
      }
      return file;
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }

  private static void create(Path file) throws Exception {
    var stayline = new Installation();
    stayline.beforeEach(null);
    try {
      URI url =
          URI.create(
              stayline
                  .serve(Installation.commandWith("-XX:AOTCacheOutput=" + file))
                  .path("url")
                  .stringValue());
      useMuchOf(stayline, url);
      stayline.succeed("stop", "--agents");
      var outcome = stayline.gateway.finish();
      assertThat(outcome.status()).as(outcome.err()).isZero();
    } finally {
      stayline.afterEach(null);
    }
  }

  private static void useMuchOf(Installation stayline, URI url) throws Exception {
    stayline.start(List.of("git", "init", "-q", "work")).finish();
    stayline.succeed("run", "-a", "probe", "-C", "work", "--approve", "ask");
    for (String command :
        List.of(
            "ls",
            "log",
            "diff",
            "git",
            "files",
            "search ask",
            "export",
            "pair",
            "share",
            "devices",
            "agents",
            "policy",
            "doctor",
            "call room.create")) {
      stayline.run(command.split(" ", -1));
    }
    var remote = new Endpoint.Remote(url, stayline.succeed("token", "create", "cache").strip());
    HttpCalls.call(remote, GatewayOperations.PING, None.NONE).join();
    try (var client = StaylineClient.connect(remote)) {
      new Conversation(client, "probe", stayline.folder).ask("flood 100");
    }
  }
}
