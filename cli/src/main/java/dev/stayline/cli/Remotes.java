package dev.stayline.cli;

import static java.util.Objects.requireNonNull;

import dev.stayline.client.Endpoint;
import dev.stayline.disk.PrivateFile;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.json.Utf8;
import dev.stayline.protocol.proof.VerifyingKey;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gateways that {@code connect} has paired with, in the home's {@code remotes.json}. */
record Remotes(@Nullable String current, List<Remotes.Paired> gateways) {
  /** Stands for this home's own gateway wherever a name does. */
  static final String LOCAL = "local";

  /** The public key is the gateway's, for verifying its transcripts. */
  record Paired(
      String name,
      String url,
      String token,
      @Nullable String fingerprint,
      @Nullable String publicKey,
      @Nullable List<String> hostKeys) {
    Paired {
      // The file may have been edited, and Jackson takes an absent member as null.
      requireNonNull(name);
      requireNonNull(token);
      requireNonNull(URI.create(url).getHost());
    }

    /** Returns the keys as they were at pairing. */
    List<VerifyingKey> keys() {
      return Stream.concat(
              Stream.ofNullable(publicKey), Stream.ofNullable(hostKeys).flatMap(List::stream))
          .filter(Objects::nonNull)
          .flatMap(key -> VerifyingKey.parse(key).stream())
          .toList();
    }

    Endpoint.Remote endpoint() {
      return new Endpoint.Remote(URI.create(url), token, fingerprint);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  Remotes {
    gateways = List.copyOf(gateways);
  }

  private static Path file() {
    return Io.home().folder().resolve("remotes.json");
  }

  static Remotes read() {
    try {
      Remotes remotes =
          Files.exists(file())
              ? Json.MAPPER.treeToValue(
                  Json.MAPPER.readTree(Utf8.decodeFile(Files.readAllBytes(file()))), Remotes.class)
              : new Remotes(null, List.of());
      return requireNonNull(remotes);
    } catch (IOException | Utf8.NotTextException | RuntimeException e) {
      // The cause is left out, since it may quote a token.
      throw ErrorCode.PARSE_ERROR.because(
          "%s cannot be read. Mend it, or delete it and pair again", file());
    }
  }

  /** Names the paired gateway that commands go to, for a remark that must not fail. */
  static Optional<String> inUse() {
    try {
      return Optional.ofNullable(read().current());
    } catch (StaylineException unreadable) {
      return Optional.empty();
    }
  }

  void write() throws IOException {
    Io.createHome();
    PrivateFile.write(
        file(), Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(this) + "\n");
  }

  /** Finds a gateway by its name or its URL. */
  Optional<Paired> find(String nameOrUrl) {
    return gateways.stream()
        .filter(each ->
            each.name().equals(nameOrUrl) || each.url().equals(nameOrUrl.replaceFirst("/+$", "")))
        .findFirst();
  }

  Paired named(String name) {
    return find(name)
        .orElseThrow(() ->
            new Subcommand.WrongUse(
                "No gateway of that name has been paired; `stayline connect` lists them. To pair, give it the whole link"));
  }

  /** Adds a gateway in place of any of the same name, and makes it the current one. */
  Remotes with(Paired added) {
    return new Remotes(
        added.name(),
        Stream.concat(without(added.name()).gateways().stream(), Stream.of(added)).toList());
  }

  Remotes without(String name) {
    return new Remotes(
        name.equals(current) ? null : current,
        gateways.stream().filter(each -> !each.name().equals(name)).toList());
  }
}
