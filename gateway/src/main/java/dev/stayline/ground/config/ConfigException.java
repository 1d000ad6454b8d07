package dev.stayline.ground.config;

/** The configuration cannot be used. The message names the file, the line and the key. */
public final class ConfigException extends Exception {
  private static final long serialVersionUID = 1;

  public ConfigException(String message) {
    super(message);
  }
}
