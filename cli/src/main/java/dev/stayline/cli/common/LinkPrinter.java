package dev.stayline.cli.common;

import dev.stayline.cli.display.QrCode;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.operation.ExposeOperations;
import dev.stayline.protocol.operation.None;
import java.util.HexFormat;
import picocli.CommandLine.Option;

/** Shows a link: itself on standard output, and for a person its QR code and what to do with it. */
public final class LinkPrinter {
  private static final String UNREACHABLE =
      "No other device can reach this gateway yet. `stayline expose` sets up a way in, and pairs a phone";

  private LinkPrinter() {}

  /** The options of a command that shows one. */
  public static final class Options {
    @Option(names = "--qr", description = "Draw the QR code even if the output is not a terminal.")
    boolean qr;

    @Option(
        names = "--local",
        description =
            "Show the link even if it works only on the gateway's machine, or through `ssh -L`.")
    boolean local;
  }

  /**
   * Refuses before a link is made that would be of no use to a person with another device. A
   * program gets it all the same.
   */
  public static void requireReach(ClientCommand command, Options options) {
    if (!options.local
        && !command.json
        && (options.qr || command.io.outputIsTerminal())
        && command.ask(ExposeOperations.GET, None.NONE).url() == null) {
      throw ErrorCode.NOT_AVAILABLE.because(
          "%s. With --local you get a link for this machine", UNREACHABLE);
    }
  }

  public static void show(Io io, String url, String explanation, Options options) {
    AccessLink link = AccessLink.parse(url);
    boolean local = Subnet.isLoopback(link.gateway());
    if (!local && (options.qr || io.interactive())) {
      io.out().print(QrCode.draw(url, io.colour()));
    }
    io.say(url);
    io.note(
        "\n"
            + explanation
            + " Open it in a browser, or in a terminal run:\n  stayline connect 'LINK'");
    if (link.fingerprint() != null) {
      io.note(
          "A browser will not know the certificate. Its SHA-256 fingerprint must be:\n  "
              + HexFormat.ofDelimiter(":")
                  .withUpperCase()
                  .formatHex(HexFormat.of().parseHex(link.fingerprint())));
    }
    if (local) {
      io.note("This link works only on the gateway's own machine. " + UNREACHABLE + ".");
    }
  }
}
