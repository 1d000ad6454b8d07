package dev.stayline.cli.access;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.common.LinkPrinter;
import dev.stayline.cli.common.LocalGateway;
import dev.stayline.client.Endpoint;
import dev.stayline.ground.config.ConfigException;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.ExposeOperations;
import dev.stayline.protocol.operation.ExposeOperations.Expose;
import dev.stayline.protocol.operation.ExposeOperations.Exposure;
import dev.stayline.protocol.operation.ExposeOperations.WayIn;
import dev.stayline.protocol.operation.ExposeOperations.WayOffer;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "expose",
    description = {
      "Let a phone or another machine reach the gateway, and pair it.",
      "With no way given, it shows those that can work. The choice outlives restarts, until `stayline expose off`."
    })
public final class ExposeCommand extends ClientCommand {
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "WAY",
      description = "lan, tailscale, ssh or off.")
  @Nullable String way;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "SERVER",
      description = "For ssh: [USER@]HOST[:PORT].")
  @Nullable String server;

  @Option(
      names = "--domain",
      paramLabel = "NAME",
      description =
          "For ssh: a name that points to the server. The gateway gets a certificate for it, and so accepts the authority's terms.")
  @Nullable String domain;

  @Option(
      names = "--port",
      description = "The port that devices connect to. Default: 7443 for lan, otherwise 443.")
  @Nullable Integer port;

  @Option(
      names = "--address",
      description = "For lan: the one address of this machine to listen on. Default: all.")
  @Nullable String address;

  @Option(names = "--funnel", description = "For tailscale: also for devices outside the tailnet.")
  boolean funnel;

  @CommandLine.Mixin LinkPrinter.Options showing = new LinkPrinter.Options();

  @Override
  public Integer call() throws IOException, ConfigException, InterruptedException {
    if ("off".equals(way)) {
      Exposure left = ask(ExposeOperations.OFF, None.NONE);
      return report(
          left,
          left.url() == null
              ? "Only the gateway's own machine can reach it now."
              : "The way in is closed. By its configuration, the gateway is still at "
                  + left.url());
    }
    Optional<Expose> named =
        Optional.ofNullable(way)
            .map(name ->
                new Expose(wayNamed(name), server, domain, port, address, funnel ? true : null));
    if (named.isEmpty() && (domain != null || port != null || address != null || funnel)) {
      throw new WrongUse("Name the way too: lan, tailscale or ssh");
    }
    if (endpoint() instanceof Endpoint.Local) {
      LocalGateway.join(io).close();
    }
    if (named.isEmpty() && (json || !io.interactive())) {
      Exposure now = ask(ExposeOperations.GET, None.NONE);
      return report(now, describe(now));
    }
    Optional<Expose> choice = named.or(() -> askFor(this));
    if (choice.isPresent()) {
      setUp(this, choice.get(), showing);
    }
    return DONE;
  }

  private static WayIn wayNamed(String name) {
    return Stream.of(WayIn.values())
        .filter(each -> each.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(() ->
            new WrongUse("The ways are lan, tailscale and ssh, and off closes the one in use"));
  }

  private static String nameOf(WayOffer offer) {
    return offer.way().name().toLowerCase(Locale.ROOT);
  }

  private static String describe(Exposure now) {
    String standing =
        now.checks().isEmpty()
            ? now.url() == null
                ? "Only its own machine can reach the gateway."
                : "Other devices reach the gateway at " + now.url()
            : now.checks().stream().map(GatewayOperations.Check::message).collect(joining("\n"));
    return standing
        + "\n"
        + now.ways().stream()
            .map(offer ->
                "\n  %-10s %s%s\n%s"
                    .formatted(
                        nameOf(offer),
                        offer.title(),
                        offer.possible() ? "" : " (not possible now)",
                        offer
                            .about()
                            .replaceAll("(.{1,66})(?: |$)", " ".repeat(13) + "$1\n")
                            .stripTrailing()))
            .collect(joining());
  }

  /** Shows the ways to a person, and returns the one that they choose, if any. */
  public static Optional<Expose> askFor(ClientCommand command) {
    Io io = command.io;
    Exposure now = command.ask(ExposeOperations.GET, None.NONE);
    io.note(describe(now) + "\n");
    List<String> possible =
        now.ways().stream().filter(WayOffer::possible).map(ExposeCommand::nameOf).toList();
    String answer;
    do {
      answer =
          io.ask("Which way: %s? Enter changes nothing.".formatted(String.join(", ", possible)), "")
              .toLowerCase(Locale.ROOT);
    } while (!answer.isEmpty() && !possible.contains(answer));
    if (answer.isEmpty()) {
      return Optional.empty();
    }
    if (wayNamed(answer) != WayIn.SSH) {
      return Optional.of(new Expose(wayNamed(answer), null, null, null, null, null));
    }
    String server = io.ask("The server, as [USER@]HOST[:PORT]:", "");
    String domain =
        io.ask(
            "A domain that points to it, for a certificate from Let's Encrypt on its terms. Enter for none:",
            "");
    return Optional.of(
        new Expose(WayIn.SSH, server, domain.isEmpty() ? null : domain, null, null, null));
  }

  /** Sets a way up, and pairs one device through it. */
  public static void setUp(ClientCommand command, Expose choice, LinkPrinter.Options showing)
      throws InterruptedException {
    command.io.noteIfAtTerminal("Setting it up, and checking it through its public address...");
    Exposure now = command.once(ExposeOperations.SET, choice);
    if (command.json) {
      command.io.json(now);
      return;
    }
    command.io.note(
        "Other devices reach the gateway at %s, until `stayline expose off`.".formatted(now.url()));
    if (now.selfSigned()) {
      command.io.note(
          "Its certificate is self-signed: a phone's browser warns of it, cannot install the app and gets no notifications, and an iPhone may refuse to connect. Tailscale, or ssh with --domain, has none of that.");
    }
    if (choice.way() == WayIn.LAN) {
      command.io.note(
          "If a phone cannot open the link, let its port through this machine's firewall.");
    }
    PairCommand.pairOne(command, Role.DRIVER, showing);
  }
}
