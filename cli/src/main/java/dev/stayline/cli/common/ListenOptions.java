package dev.stayline.cli.common;

import dev.stayline.boot.NetworkFlags;
import dev.stayline.ground.config.Network;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** Where and how a server listens. */
public final class ListenOptions {
  @Option(
      names = "--listen",
      paramLabel = "HOST:PORT",
      description = "Default: 127.0.0.1:7829, and for a relay 7830. Port 0 takes a free one.")
  public @Nullable String listen;

  @Option(
      names = "--tls",
      description = "Speak TLS, with a self-signed certificate unless one is given.")
  boolean tls;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "A certificate and its chain, in PEM. It is read again when it changes.")
  @Nullable Path certificate;

  @Option(names = "--tls-key", paramLabel = "FILE", description = "That certificate's key, in PEM.")
  @Nullable Path key;

  @Option(
      names = "--public-url",
      paramLabel = "URL",
      description = "Where other devices reach it, with any path that a proxy adds.")
  @Nullable String publicUrl;

  @Option(
      names = "--allow-plaintext",
      description = "Listen beyond loopback without TLS, on a network that is encrypted already.")
  boolean allowPlaintext;

  @Option(
      names = "--until-eof",
      hidden = true,
      description = "Stop when standard input ends, as it does when the parent process exits.")
  boolean untilEof;

  public NetworkFlags serving(@Nullable String noAuthReason) {
    if ((certificate == null) != (key == null)) {
      throw new Subcommand.WrongUse("--tls-cert and --tls-key go together");
    }
    return new NetworkFlags(
        new Network(
            listen == null
                ? null
                : Network.parseAddress(listen)
                    .orElseThrow(
                        () -> new Subcommand.WrongUse("--listen takes " + Network.ADDRESS_FORM)),
            tls || certificate != null,
            certificate == null || key == null ? null : new Network.KeyFiles(certificate, key),
            publicUrl == null
                ? null
                : Network.parseUrl(publicUrl)
                    .orElseThrow(
                        () -> new Subcommand.WrongUse("--public-url takes " + Network.URL_FORM)),
            List.of(),
            List.of()),
        allowPlaintext,
        noAuthReason);
  }

  /** Sets up the log, and returns what completes when it is time to stop. */
  public CompletableFuture<None> becomeServer(Io io) {
    CompletableFuture<None> stop = ThisProgram.becomeServer();
    if (untilEof) {
      Thread.ofPlatform()
          .daemon()
          .start(() -> {
            try {
              io.in().transferTo(OutputStream.nullOutputStream());
            } catch (IOException e) {
              io.note("Standard input failed: " + e.getMessage());
            }
            stop.complete(None.NONE);
          });
    }
    return stop;
  }

  public static JsonNode ready(String url) {
    return Json.object()
        .put("event", "ready")
        .put("url", url)
        .put("pid", ProcessHandle.current().pid());
  }
}
