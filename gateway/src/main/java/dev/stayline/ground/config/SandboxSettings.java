package dev.stayline.ground.config;

import dev.stayline.protocol.Grant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The {@code [sandbox]} table.
 *
 * @param byAgent the grants of the agents and profiles with these names
 * @param keptVariables secrets in the gateway's environment that agents get all the same
 */
public record SandboxSettings(
    boolean off, List<Grant> grants, Map<String, List<Grant>> byAgent, List<String> keptVariables) {
  public static final SandboxSettings STANDARD =
      new SandboxSettings(false, List.of(), Map.of(), List.of());

  private static final String VARIABLE = "STAYLINE_SANDBOX";
  private static final List<String> MODES = List.of("auto", "off");

  static SandboxSettings read(Section table) throws ConfigException {
    table.withOnly("mode", "read", "write", "keep_variables", "agents");
    Map<String, List<Grant>> byAgent = new LinkedHashMap<>();
    for (String name : table.section("agents").keys()) {
      byAgent.put(name, grants(table.section("agents").section(name).withOnly("read", "write")));
    }
    return new SandboxSettings(
        "off".equals(table.oneOf("mode", MODES)),
        grants(table),
        byAgent,
        table.texts(
            "keep_variables", "\\w+", "must be a list of names, such as [\"GITHUB_TOKEN\"]"));
  }

  private static List<Grant> grants(Section table) throws ConfigException {
    List<Grant> grants = new ArrayList<>();
    for (Grant.Right right : Grant.Right.values()) {
      for (String path :
          table.texts(
              right.toString(),
              "~|~?/\\P{Cc}{0,4000}",
              "must be a list of paths that start with / or ~/, such as [\"~/shared-data\"]")) {
        grants.add(new Grant(right, path));
      }
    }
    return grants;
  }

  /** Returns the mode that the environment sets in place of the file's, if it does. */
  public static Optional<Boolean> offIn(Map<String, String> environment) throws ConfigException {
    String mode = environment.getOrDefault(VARIABLE, "").strip();
    if (!mode.isEmpty() && !MODES.contains(mode)) {
      throw new ConfigException(VARIABLE + " must be \"auto\" or \"off\"");
    }
    return mode.isEmpty() ? Optional.empty() : Optional.of(mode.equals("off"));
  }
}
