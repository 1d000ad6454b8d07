package dev.stayline.cli.common;

import dev.stayline.cli.display.QrCode;
import dev.stayline.ground.config.Subnet;
import dev.stayline.protocol.AccessLink;
import java.util.HexFormat;

/** Shows a link: itself on standard output, and for a person its QR code and what to do with it. */
public final class LinkPrinter {
  private LinkPrinter() {}

  public static void show(Io io, String url, String explanation, boolean forceQr) {
    AccessLink link = AccessLink.parse(url);
    if (forceQr || io.interactive()) {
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
    if (Subnet.isLoopback(link.gateway())) {
      io.note(
          "This address works only on the gateway's own machine. For others, start it with --listen 0.0.0.0:7829 --tls, or with --public-url behind a proxy.");
    }
  }
}
