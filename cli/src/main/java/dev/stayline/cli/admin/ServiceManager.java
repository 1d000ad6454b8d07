package dev.stayline.cli.admin;

import static java.util.stream.Collectors.joining;

import dev.stayline.protocol.Home;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A service manager, for one user's gateway. Both are told to leave the agents running when the
 * gateway stops.
 */
public enum ServiceManager {
  SYSTEMD {
    @Override
    public Path file(Map<String, String> environment) {
      String config = environment.getOrDefault("XDG_CONFIG_HOME", "");
      return (config.isEmpty() ? userHome(environment).resolve(".config") : Path.of(config))
          .resolve("systemd/user/stayline.service");
    }

    @Override
    public String describe(List<String> command, Map<String, String> variables, Path home) {
      return """
      [Unit]
      Description=Stayline, a gateway for coding agents
      StartLimitIntervalSec=0

      [Service]
      ExecStart=/bin/sh %s
      ExecReload=/bin/kill -HUP $MAINPID
      %s
      EnvironmentFile=-%s
      Restart=on-failure
      RestartSec=2
      # Agents outlive the gateway, and one that runs out of memory ends only itself.
      KillMode=process
      OOMPolicy=continue
      LimitNOFILE=65536

      [Install]
      WantedBy=default.target
      """
          .formatted(
              command.stream().map(word -> quoted(word).replace("$", "$$")).collect(joining(" ")),
              variables.entrySet().stream()
                  .map(variable ->
                      "Environment=" + quoted(variable.getKey() + "=" + variable.getValue()))
                  .collect(joining("\n")),
              home.resolve("service.env").toString().replace("%", "%%"));
    }

    private static String quoted(String word) {
      return '"' + word.replace("\\", "\\\\").replace("\"", "\\\"").replace("%", "%%") + '"';
    }

    @Override
    public List<List<String>> start(Path file) {
      return List.of(
          List.of("systemctl", "--user", "daemon-reload"),
          List.of("systemctl", "--user", "enable", "stayline"),
          List.of("systemctl", "--user", "restart", "stayline"));
    }

    @Override
    public List<String> stop(Path file) {
      return List.of("systemctl", "--user", "disable", "--now", "stayline");
    }
  },

  /**
   * It throttles the CPU and disk use of a job, and so of its agents, unless that is interactive.
   */
  LAUNCHD {
    @Override
    public Path file(Map<String, String> environment) {
      return userHome(environment).resolve("Library/LaunchAgents/dev.stayline.gateway.plist");
    }

    @Override
    public String describe(List<String> command, Map<String, String> variables, Path home) {
      return """
      <?xml version="1.0" encoding="UTF-8"?>
      <!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
      <plist version="1.0">
      <dict>
        <key>Label</key><string>dev.stayline.gateway</string>
        <key>ProgramArguments</key>
        <array>
      %s
        </array>
        <key>EnvironmentVariables</key>
        <dict>
      %s
        </dict>
        <key>RunAtLoad</key><true/>
        <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
        <key>AbandonProcessGroup</key><true/>
        <key>ProcessType</key><string>Interactive</string>
        <key>StandardErrorPath</key>%s
      </dict>
      </plist>
      """
          .formatted(
              Stream.concat(command.stream(), Stream.of("--log-to-files-only"))
                  .map(word -> "    " + string(word))
                  .collect(joining("\n")),
              variables.entrySet().stream()
                  .map(variable ->
                      "    <key>" + variable.getKey() + "</key>" + string(variable.getValue()))
                  .collect(joining("\n")),
              string(home.resolve("gateway.log").toString()));
    }

    private static String string(String text) {
      return "<string>"
          + text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
          + "</string>";
    }

    @Override
    public List<List<String>> start(Path file) {
      return List.of(List.of("launchctl", "load", "-w", file.toString()));
    }

    @Override
    public List<String> stop(Path file) {
      return List.of("launchctl", "unload", file.toString());
    }
  };

  public static ServiceManager ofThisSystem() {
    return System.getProperty("os.name").startsWith("Mac") ? LAUNCHD : SYSTEMD;
  }

  private static Path userHome(Map<String, String> environment) {
    return Home.userFolder(environment);
  }

  public abstract Path file(Map<String, String> environment);

  /**
   * Returns that file's text. The command is the launcher, which is a shell script, and its
   * arguments. No text may have a control character.
   */
  public abstract String describe(List<String> command, Map<String, String> variables, Path home);

  /** Returns the commands that start the service, now and at every login. */
  public abstract List<List<String>> start(Path file);

  public abstract List<String> stop(Path file);
}
