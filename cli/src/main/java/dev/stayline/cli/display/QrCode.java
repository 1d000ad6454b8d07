package dev.stayline.cli.display;

import com.google.zxing.BarcodeFormat;
import com.google.zxing.WriterException;
import com.google.zxing.common.BitMatrix;
import com.google.zxing.qrcode.QRCodeWriter;

/** Draws a QR code in text, two rows of it to a line. */
public final class QrCode {
  private static final String WHITE_ON_BLACK = "\u001b[97;40m";
  private static final String RESET = "\u001b[0m";

  private QrCode() {}

  /** The ink is the light part, as on a dark terminal. With colour, that holds on any terminal. */
  public static String draw(String text, boolean colour) {
    BitMatrix dark;
    try {
      dark = new QRCodeWriter().encode(text, BarcodeFormat.QR_CODE, 0, 0);
    } catch (WriterException tooLong) {
      return "";
    }
    StringBuilder picture = new StringBuilder();
    for (int y = 0; y < dark.getHeight(); y += 2) {
      picture.append(colour ? WHITE_ON_BLACK : "");
      for (int x = 0; x < dark.getWidth(); x++) {
        boolean lowerDark = y + 1 < dark.getHeight() && dark.get(x, y + 1);
        picture.append(dark.get(x, y) ? (lowerDark ? ' ' : '▄') : (lowerDark ? '▀' : '█'));
      }
      picture.append(colour ? RESET : "").append('\n');
    }
    return picture.toString();
  }
}
