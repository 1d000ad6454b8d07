package dev.stayline.protocol;

/**
 * How a program that an agent has started calls the gateway as that agent. It is kept in a file, so
 * that printing the environment shows no token.
 *
 * @param home that of the gateway which it is for
 */
public record AgentCredential(String url, String token, String home) {
  /** The variable that names the file. */
  public static final String VARIABLE = "STAYLINE_AGENT";

  @Override
  public String toString() {
    return url;
  }
}
