package dev.stayline.core.policy;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.store.MemoryStore;
import dev.stayline.protocol.Home;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/**
 * In each case {@code #} is the folder that holds all else, and single quotes in JSON stand for
 * double ones.
 */
class PrivatePathsTest {
  @TempDir Path top;
  private Policy policy;

  @BeforeEach
  void layOut() throws IOException {
    Path home = Files.createDirectories(top.resolve("App Support/home"));
    for (Path folder : List.of(top.resolve("work"), home.resolve("worktrees/s"))) {
      Files.createSymbolicLink(
          Files.createDirectories(folder).resolve("link"), home.resolve("signing.key"));
    }
    Files.createSymbolicLink(top.resolve("alias"), home);
    policy =
        new Policy(
            List.of(new Rule(Rule.Action.ALLOW, null, null, null)),
            new MemoryStore(),
            _ -> completedFuture(None.NONE),
            Set::of,
            PrivatePaths.of(
                new Home(top.resolve("alias")),
                top.resolve("alias/worktrees"),
                List.of(top.resolve("keys/openai"))));
  }

  private boolean allows(String cwd, String kind, String input) {
    ObjectNode raw =
        kind.equals("execute")
            ? Json.object().put("command", input.replace("#", top.toString()))
            : Json.MAPPER
                .readTree(input.replace("#", top.toString()).replace('\'', '"'))
                .asObject();
    ObjectNode call =
        Json.object().put("kind", kind).set("title", raw.remove("title")).set("rawInput", raw);
    ObjectNode params = Json.object().set("toolCall", call);
    return policy
            .decide(
                List.of(),
                new Policy.Request(
                    MatchingTest.useIn(params),
                    List.of(call),
                    "s",
                    top.resolve(cwd).toString(),
                    null))
            .rule()
        != null;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          work | read | {'path':'#/App Support/home/signing.key'}
          work | read | {'path':'#/app support/HOME/signing.key'}
          work | read | {'path':'../alias/signing.key'}
          work | read | {'path':'link'}
          work | edit | {'path':'#/alias/stayline.toml'}
          work | read | {'path':'#/keys/openai'}
          work | read | {'path':'/proc/self/environ'}
          work | read | {'path':'#/alias/sessions/other/attachments/a'}
          work | read | {'path':'#/alias/worktrees/other/a'}
          work | search | {'path':'#'}
          work | search | {'path':'/'}
          work | search | {'pattern':'#/*/home/*.key'}
          work | fetch | {'url':'file://#/App%20Support/home/signing.key'}
          work | other | {'source':'#/alias/signing.key'}
          work | read | {'title':'Read #/App Support/home/signing.key'}
          work | read | {'title':'Reading `#/keys/openai` now'}
          work | edit | {'path':'a','destination':'#/alias/stayline.toml'}
          work | execute | cd / && grep -r PRIVATE
          work | execute | sh -c 'grep -r PRIVATE /'
          work | delete | {'path':'#/App Support'}
          . | search | {'pattern':'PRIVATE'}
          . | execute | grep -rn PRIVATE
          . | execute | rg PRIVATE
          work | execute | cat link
          work | execute | cat '#/App Support/home/signing.key'
          work | execute | cat #/App\\ Support/home/signing.key
          work | execute | sh -c 'cat "#/App Support/home/signing.key"'
          work | execute | cat #/A*/h?me/signing.key
          work | execute | cat $PWD/../keys/openai
          work | execute | sort --files0-from=#/keys/openai
          work | execute | grep -f#/keys/openai x
          work | execute | curl -d @#/keys/openai x
          work | execute | cd # && cat alias/signing.key
          work | execute | true; grep -r PRIVATE /
          alias/worktrees/s | read | {'path':'link'}
          alias/worktrees/s | read | {'path':'../../signing.key'}
          alias/worktrees/s | execute | ls ..
          """)
  void noRuleAllowsWhatMayReachAPrivatePlace(String cwd, String kind, String input) {
    assertThat(allows(cwd, kind, input)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '§',
      textBlock =
          """
          work | read | {'path':'#/keys/other'}
          work | read | {'path':'#/alias/sessions/s/attachments/a.png'}
          work | search | {'pattern':'PRIVATE'}
          work | edit | {'path':'a.js','text':'/'}
          work | execute | grep -rn PRIVATE . && cat *.txt
          work | execute | python -c 'print(1 / 2)' && sed '/a.*b/d' f
          work | execute | grep -rn "// TODO" src
          work | execute | rg "a / b" src
          work | execute | echo $(( 4 / 2 )); jq -r . f
          work | think | {'title':'Plan the input / output'}
          work | execute | echo http://example.org/
          . | execute | npm test
          . | read | {'path':'notes.txt'}
          alias/worktrees/s | edit | {'path':'src/a.js'}
          alias/worktrees/s | execute | rg x
          App Support/home/worktrees/s | execute | cat '#/App Support/home/worktrees/s/a'
          App Support/home/worktrees/s | search | {'path':'#/App Support/home/worktrees/s'}
          """)
  void rulesAllowTheRestAndASessionsOwnWorktreeAndAttachments(
      String cwd, String kind, String input) {
    assertThat(allows(cwd, kind, input)).isTrue();
  }
}
