package dev.stayline.protocol;

import java.util.ResourceBundle;

/** The version of this build. */
public final class Release {
  public static final String VERSION =
      ResourceBundle.getBundle("dev.stayline.protocol.release").getString("version");

  private Release() {}
}
