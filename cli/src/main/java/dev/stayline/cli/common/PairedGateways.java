package dev.stayline.cli.common;

import static java.util.Objects.requireNonNull;

import dev.stayline.client.Endpoint;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.VerifyingKey;
import dev.stayline.protocol.text.NotUnicodeException;
import dev.stayline.protocol.text.TextForm;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gateways that {@code connect} has paired with, in the home's {@code remotes.json}. */
public record PairedGateways(@Nullable String current, List<PairedGateways.Paired> gateways) {
  /** Stands for this home's own gateway wherever a name does. */
  public static final String LOCAL = "local";

  /** The public key is the gateway's, for verifying its transcripts. */
  public record Paired(
      String name,
      String url,
      String token,
      @Nullable String fingerprint,
      @Nullable String publicKey,
      @Nullable List<String> hostKeys) {
    public Paired {
      // The file may have been edited, and Jackson takes an absent member as null.
      requireNonNull(name);
      requireNonNull(token);
      requireNonNull(URI.create(url).getHost());
    }

    /** Returns the keys as they were at pairing. */
    public List<VerifyingKey> keys() {
      return Stream.concat(
              Stream.ofNullable(publicKey), Stream.ofNullable(hostKeys).flatMap(List::stream))
          .filter(Objects::nonNull)
          .flatMap(key -> VerifyingKey.parse(key).stream())
          .toList();
    }

    public Endpoint.Remote endpoint() {
      return new Endpoint.Remote(URI.create(url), token, fingerprint);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  public PairedGateways {
    gateways = List.copyOf(gateways);
  }

  private static Path file(Io io) {
    return io.home().path(HomeEntry.REMOTES);
  }

  public static PairedGateways read(Io io) {
    try {
      PairedGateways remotes =
          Files.exists(file(io))
              ? Json.MAPPER.treeToValue(
                  Json.MAPPER.readTree(TextForm.unicodeOf(Files.readAllBytes(file(io)))),
                  PairedGateways.class)
              : new PairedGateways(null, List.of());
      return requireNonNull(remotes);
    } catch (IOException | NotUnicodeException | RuntimeException e) {
      // The cause is left out, since it may quote a token.
      throw ErrorCode.PARSE_ERROR.because(
          "%s cannot be read. Correct it, or delete it and pair again", file(io));
    }
  }

  /** Names the paired gateway that commands go to, for a remark that must not fail. */
  public static Optional<String> inUse(Io io) {
    try {
      return Optional.ofNullable(read(io).current());
    } catch (StaylineException unreadable) {
      return Optional.empty();
    }
  }

  public void write(Io io) throws IOException {
    io.createHome();
    PrivateFile.write(
        file(io), Json.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(this) + "\n");
  }

  /** Finds a gateway by its name or its URL. */
  public Optional<Paired> find(String nameOrUrl) {
    return gateways.stream()
        .filter(each ->
            each.name().equals(nameOrUrl) || each.url().equals(nameOrUrl.replaceFirst("/+$", "")))
        .findFirst();
  }

  public Paired named(String name) {
    return find(name)
        .orElseThrow(() ->
            new Subcommand.WrongUse(
                "No gateway of that name has been paired; `stayline connect` lists them. To pair, give it the whole link"));
  }

  /** Adds a gateway in place of any of the same name, and makes it the current one. */
  public PairedGateways with(Paired added) {
    return new PairedGateways(
        added.name(),
        Stream.concat(without(added.name()).gateways().stream(), Stream.of(added)).toList());
  }

  public PairedGateways without(String name) {
    return new PairedGateways(
        name.equals(current) ? null : current,
        gateways.stream().filter(each -> !each.name().equals(name)).toList());
  }

  /**
   * Returns the gateway that {@code --gateway} or {@code STAYLINE_GATEWAY} names, if either does.
   */
  public static Optional<Endpoint> endpointOf(Io io, @Nullable String named) {
    String address = named != null ? named : io.variable("STAYLINE_GATEWAY");
    if (address.isEmpty()) {
      return Optional.empty();
    }
    if (address.equals(LOCAL)) {
      return Optional.of(new Endpoint.Local(io.home()));
    }
    boolean isUrl = isUrl(address);
    if (isUrl && address.startsWith("ssh")) {
      return Optional.of(Endpoint.ssh(URI.create(address)));
    }
    String token = io.variable("STAYLINE_TOKEN").strip();
    Optional<PairedGateways.Paired> paired = PairedGateways.read(io).find(address);
    if (isUrl && (paired.isEmpty() || !token.isEmpty())) {
      return Optional.of(
          new Endpoint.Remote(
              URI.create(address),
              token,
              paired.map(PairedGateways.Paired::fingerprint).orElse(null)));
    }
    return Optional.of(
        paired
            .orElseThrow(() ->
                new Subcommand.WrongUse(
                    "--gateway takes a name that `stayline connect` lists, ssh://[USER@]HOST[:PORT], or an http(s) URL with STAYLINE_TOKEN"))
            .endpoint());
  }

  private static boolean isUrl(String address) {
    try {
      return address.matches("(ssh|https?)://[\\w\\[][\\w.@:~\\[\\]/-]*")
          && (new URI(address).getHost() != null || address.startsWith("ssh"));
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
