package dev.stayline.core.sandbox;

import dev.stayline.ground.disk.Libc;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The usual places of credentials, which no agent sees unless it is granted them. */
final class Secrets {
  /** From the user's home folder. */
  private static final List<String> PATHS =
      words(
          """
          .ssh .gnupg .password-store .1password .pki .Xauthority .local/share/keyrings .local/share/kwalletd
          .netrc .git-credentials .git-credential-cache .cache/git .pgpass .my.cnf .vault-token .env
          .bash_history .zsh_history .python_history .psql_history .mysql_history .node_repl_history
          .local/share/fish .local/share/atuin
          .aws .azure .kube .minikube .oci .s3cfg .boto .terraformrc .terraform.d/credentials.tfrc.json
          .pulumi/credentials.json .fly/config.yml .wrangler .cloudflared .local/share/com.vercel.cli
          .docker .podman .colima .lima .orbstack .rd
          .pypirc .gem/credentials .local/share/gem/credentials .cargo/credentials .cargo/credentials.toml
          .m2/settings-security.xml .gradle/gradle.properties .bundle/config .composer/auth.json .nuget/NuGet
          .cache/huggingface/token .cache/huggingface/stored_tokens
          .mozilla .thunderbird .librewolf .var/app snap/firefox snap/chromium
          .cache/mozilla .cache/google-chrome .cache/chromium .cache/BraveSoftware
          .cursor .continue .local/share/amp .local/state/stayline
          Library/Cookies Library/Safari Library/Mail Library/Messages
          """);

  /** From the folder of configurations, and on macOS from Application Support. */
  private static final List<String> OF_PROGRAMS =
      words(
          """
          gcloud gh hub glab-cli github-copilot git/credentials containers/auth.json doctl hcloud rclone op sops
          helm/registry netlify .wrangler configstore composer/auth.json pypoetry/auth.toml 1Password Bitwarden
          google-chrome google-chrome-beta google-chrome-unstable chromium BraveSoftware microsoft-edge vivaldi
          opera mozilla Firefox Google Slack Signal discord Claude Code/User/globalStorage Cursor stayline
          """);

  /** Each names a file or a folder with a secret or a socket. */
  private static final List<String> PATH_VARIABLES =
      words(
          """
          GOOGLE_APPLICATION_CREDENTIALS AWS_SHARED_CREDENTIALS_FILE CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG
          DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC PGPASSFILE XAUTHORITY SSH_AUTH_SOCK XDG_RUNTIME_DIR
          """);

  private static final Pattern VARIABLES =
      Pattern.compile(
          "AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN_BEDROCK)|(AZURE|ARM)_CLIENT_SECRET"
              + "|(GH|GITHUB|GH_ENTERPRISE|GITLAB|NPM|NODE_AUTH|YARN_NPM_AUTH|CARGO_REGISTRY|UV_PUBLISH|HF|VAULT"
              + "|CLOUDFLARE_API|DIGITALOCEAN|HCLOUD|FLY_API|VERCEL|NETLIFY_AUTH|PULUMI_ACCESS)_TOKEN|(TWINE|DOCKER)_PASSWORD"
              + "|(?i:npm_config_.*_(auth|password).*)|OP_(SESSION|SERVICE_ACCOUNT)_.*|BW_SESSION|TF_TOKEN_.*"
              + "|PGPASSWORD|STAYLINE_(TOKEN|GATEWAY)");

  private Secrets() {}

  static List<String> words(String text) {
    return List.of(text.strip().split("\\s+"));
  }

  /** Some programs take the home folder from {@code HOME}, and others from the list of users. */
  static Stream<Path> paths(Map<String, String> variables, Collection<Path> homes) {
    Stream<Path> configFolders =
        Stream.concat(
            homes.stream()
                .map(home -> home.resolve(Libc.LINUX ? ".config" : "Library/Application Support")),
            Stream.concat(
                homes.stream().map(home -> home.resolve(".config")),
                named(variables, List.of("XDG_CONFIG_HOME"))));
    return Stream.of(
            homes.stream().flatMap(home -> PATHS.stream().map(home::resolve)),
            configFolders.distinct().flatMap(folder -> OF_PROGRAMS.stream().map(folder::resolve)),
            // One that has been set to a folder which holds much else is left to the other walls.
            named(variables, PATH_VARIABLES)
                .filter(path ->
                    path.getNameCount() > 1
                        && homes.stream().noneMatch(home -> home.startsWith(path))))
        .flatMap(paths -> paths);
  }

  private static Stream<Path> named(Map<String, String> variables, List<String> names) {
    return names.stream()
        .flatMap(name -> Stream.ofNullable(variables.get(name)))
        .flatMap(value -> Stream.of(value.split(":", -1)))
        .filter(path -> path.startsWith("/"))
        .map(Path::of);
  }

  static boolean isSecret(String variable) {
    return VARIABLES.matcher(variable).matches();
  }
}
