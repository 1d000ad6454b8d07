package dev.stayline.core.agent.known;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Where one agent keeps its login, history and settings, while a {@link KnownAgent} lists that. */
public final class OwnFiles extends Variables {
  private final List<Path> state = new ArrayList<>();
  private final List<Path> readOnly = new ArrayList<>();
  private final List<Path> settingsFiles = new ArrayList<>();
  private final List<Path> settingsFolders = new ArrayList<>();
  private final List<Path> generatedCode = new ArrayList<>();
  private final List<Path> installedAmongTheUsers = new ArrayList<>();
  private final List<String> loginVariables = new ArrayList<>();
  private boolean takesAnyKey;

  /** {@code given} is what the agent's process has besides the gateway's own environment. */
  public OwnFiles(Map<String, String> given) {
    super(given);
  }

  public Path home() {
    return folder("HOME", Path.of(System.getProperty("user.home")));
  }

  /** Returns the folder that a variable names, or else the usual one. */
  Path folder(String variable, Path usual) {
    return variable(variable).map(Path::of).filter(Path::isAbsolute).orElse(usual);
  }

  Path configFolder() {
    return folder("XDG_CONFIG_HOME", home().resolve(".config"));
  }

  Path dataFolder() {
    return folder("XDG_DATA_HOME", home().resolve(".local/share"));
  }

  Path stateFolder() {
    return folder("XDG_STATE_HOME", home().resolve(".local/state"));
  }

  /**
   * Adds a folder that it writes.
   *
   * @param settings what in it can make the agent run something, also when its user starts it
   *     outside. A folder's name ends with a slash
   */
  void writes(Path folder, String... settings) {
    state.add(folder);
    for (String name : settings) {
      (name.endsWith("/") ? settingsFolders : settingsFiles).add(folder.resolve(name));
    }
  }

  void reads(Path... paths) {
    readOnly.addAll(List.of(paths));
  }

  /** Adds folders in which it writes scripts, and from which it later runs them. */
  void generatesCodeIn(Path... folders) {
    generatedCode.addAll(List.of(folders));
  }

  /** Adds a folder that it deletes and makes anew, in a folder of the user's settings. */
  void installs(Path folder) {
    installedAmongTheUsers.add(folder);
  }

  public List<Path> installedAmongTheUsers() {
    return installedAmongTheUsers;
  }

  void logsInWith(String variablePattern) {
    loginVariables.add(variablePattern);
  }

  public List<Path> state() {
    return state;
  }

  public List<Path> readOnly() {
    return readOnly;
  }

  public List<Path> settingsFiles() {
    return settingsFiles;
  }

  public List<Path> settingsFolders() {
    return settingsFolders;
  }

  public List<Path> generatedCode() {
    return generatedCode;
  }

  /** For an agent that works with any maker's models. */
  void takesAnyKey() {
    takesAnyKey = true;
  }

  public boolean mayHave(String variable) {
    return isLogin(variable) || (takesAnyKey && variable.endsWith("_API_KEY"));
  }

  public boolean isLogin(String variable) {
    return loginVariables.stream().anyMatch(variable::matches);
  }
}
