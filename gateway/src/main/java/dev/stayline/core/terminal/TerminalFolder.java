package dev.stayline.core.terminal;

import static java.util.stream.Collectors.joining;

import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.process.Executables;
import dev.stayline.ground.process.Launch;
import dev.stayline.ground.process.ProcessFamily;
import dev.stayline.ground.sandbox.Guards;
import dev.stayline.protocol.AgentCredential;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.proof.Chain;
import dev.stayline.protocol.text.ShellWord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;

/** A terminal's files. Every method but {@link #family} blocks. */
record TerminalFolder(Path path) {
  /** Takes the keyboard, or Ctrl-C would end the sandbox around the program as well. */
  private static final String IN_THE_FOREGROUND =
      "use POSIX; $SIG{TTOU} = 'IGNORE'; setpgid(0, 0); tcsetpgrp(0, $$); $SIG{TTOU} = 'DEFAULT'; exec {$ARGV[0]} @ARGV; die \"$ARGV[0]: $!\\n\"";

  Optional<TerminalRecord> read() {
    try {
      return Optional.of(
          Json.MAPPER.readValue(
              Files.readAllBytes(path.resolve("terminal.json")), TerminalRecord.class));
    } catch (IOException | JacksonException none) {
      return Optional.empty();
    }
  }

  void save(TerminalRecord record) throws IOException {
    PrivateFile.write(
        Files.createDirectories(path).resolve("terminal.json"),
        Json.MAPPER.writeValueAsString(record));
  }

  Path walls() {
    return path.resolve("walls.json");
  }

  /** A copy of a home must leave the original's terminals alone. */
  ProcessFamily family(Optional<ProcessHandle> first) {
    return new ProcessFamily(Chain.hash(path.toString()).substring(0, 32), first);
  }

  /** Returns a script that starts it and deletes itself, since variables can be secrets. */
  Path writeScript(Launch launch, String searchPath) throws IOException {
    ProcessBuilder process = new ProcessBuilder(launch.command()).directory(launch.cwd().toFile());
    Map<String, String> variables = process.environment();
    variables.putAll(launch.env());
    // The user is at these keys, and not the agent.
    variables
        .keySet()
        .removeAll(
            Set.of(
                AgentCredential.VARIABLE,
                "TMUX",
                "TMUX_PANE",
                "COLUMNS",
                "LINES",
                "PWD",
                "NO_COLOR"));
    variables.putAll(
        Map.of(
            "TERM",
            "xterm-256color",
            "COLORTERM",
            "truecolor",
            ProcessFamily.VARIABLE,
            family(Optional.empty()).marker()));
    variables.putIfAbsent("LANG", "C.UTF-8");
    if (launch.confined() != null) {
      String perl =
          Executables.pinned("perl", "/usr/bin:" + searchPath).map(Path::toString).orElse("perl");
      process.command(
          Stream.concat(Stream.of(perl, "-e", IN_THE_FOREGROUND, "--"), launch.command().stream())
              .toList());
      Guards.begin(walls(), launch.confined());
      launch.confined().applyTo(process);
    }
    StringBuilder script =
        new StringBuilder(
            "/bin/rm -f -- \"$0\"\ncd " + ShellWord.quoted(launch.cwd().toString()) + " || exit\n");
    variables.forEach((name, value) ->
        script.append(
            name.matches("(?!(SHELLOPTS|BASHOPTS|E?UID|PPID)$)[A-Za-z_]\\w*")
                ? "export " + name + "=" + ShellWord.quoted(value) + "\n"
                : ""));
    script.append(
        process.command().stream().map(ShellWord::quoted).collect(joining(" ", "exec ", "\n")));
    Path file = path.resolve("start.sh");
    PrivateFile.write(file, script.toString());
    return file;
  }
}
