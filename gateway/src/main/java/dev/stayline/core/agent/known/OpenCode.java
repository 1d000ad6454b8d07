package dev.stayline.core.agent.known;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.core.agent.AgentKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.io.IOUtils;

/** OpenCode, which allows everything as it comes. It runs the hook from a plugin. */
final class OpenCode implements KnownAgent {
  private static final String PLUGIN = "opencode-plugin.js";

  /**
   * With any plugin, OpenCode first waits for npm, which without a network tries for over a minute.
   * The plugin keeps these from its commands.
   */
  private static final Map<String, String> IMPATIENT_NPM =
      Map.of("npm_config_fetch_retries", "0", "npm_config_fetch_timeout", "8000");

  @Override
  public String name() {
    return "opencode";
  }

  @Override
  public Pattern program() {
    return KnownAgent.programOrPackage("opencode", "opencode-ai");
  }

  @Override
  public boolean callsItself(String name) {
    return name.equals("OpenCode");
  }

  @Override
  public Optional<AgentKind> kind() {
    return Optional.of(
        AgentKind.known(
            name(),
            "OpenCode",
            "opencode acp",
            "npm install -g opencode-ai",
            "run `opencode auth login`"));
  }

  @Override
  public void prepare(Set<String> needs, LaunchPlan plan) {
    try {
      plan.files.put(
          PLUGIN, IOUtils.toString(requireNonNull(OpenCode.class.getResource(PLUGIN)), UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    plan.editJson(
        "OPENCODE_CONFIG_CONTENT",
        config ->
            config
                .withArrayProperty("plugin")
                .add(plan.hook.folder().resolve(PLUGIN).toUri().toString()));
    List<String> unset =
        IMPATIENT_NPM.keySet().stream().filter(name -> plan.variable(name).isEmpty()).toList();
    unset.forEach(name -> plan.env.put(name, IMPATIENT_NPM.get(name)));
    plan.env.put("STAYLINE_START_ONLY", String.join(" ", unset));
  }
}
