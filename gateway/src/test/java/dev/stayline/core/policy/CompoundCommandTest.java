package dev.stayline.core.policy;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.ground.shell.ShellParser;
import dev.stayline.ground.store.MemoryStore;
import dev.stayline.protocol.Rule;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompoundCommandTest {
  private static final List<Rule> RULES =
      List.of(
          new Rule(Rule.Action.DENY, null, "web/.env", null),
          new Rule(Rule.Action.DENY, null, null, "git push"),
          new Rule(Rule.Action.DENY, null, null, "curl | tail"),
          new Rule(Rule.Action.ASK, null, null, "npm publish"),
          allow("npm test"),
          allow("tail"),
          allow("cat"),
          allow("curl"),
          allow("git status"));

  @TempDir static Path parser;
  @TempDir Path folder;

  private final Policy policy = new Policy(List.of(), new MemoryStore(), _ -> null);

  private static Rule allow(String command) {
    return new Rule(Rule.Action.ALLOW, null, null, command);
  }

  @BeforeEach
  void makeFolders() throws Exception {
    ShellParser.unpackInto(parser);
    Files.createDirectory(folder.resolve("web"));
    Files.createSymbolicLink(folder.resolve("out"), Path.of("/usr"));
  }

  private Policy.Request running(String command) {
    return new Policy.Request(
        new ToolUse(Rule.EXECUTE, List.of(), command, null),
        List.of(),
        "s",
        folder.toString(),
        folder.toString());
  }

  private String outcome(List<Rule> rules, String command) {
    Decision decision =
        policy.decide(
            rules, running(command.replace('¶', '\n').replace("HERE", folder.toString())));
    return decision.allows()
        ? "allow"
        : decision.denies() ? "deny" : decision.needsPerson() ? "ask" : "none";
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '¤',
      textBlock =
          """
          cd web && npm test | tail                  => allow
          cd HERE/web; npm test 2>&1 | tail -n 5     => allow
          npm test >/dev/null || git status¶tail x   => allow
          cat 'a; rm é' | tail                       => allow
          /bin/bash -lc 'npm test | tail'            => allow
          npm test | head                            => none
          npm test && rm -rf x                       => none
          npm test¶rm -rf x                          => none
          cd .. && npm test                          => none
          cd out && npm test                         => none
          cd /usr; npm test                          => none
          cd && npm test                             => none
          cd - && npm test                           => none
          npm test > ~/.bashrc                       => none
          npm test >/dev/null rm                     => none
          npm test & tail                            => none
          npm test $(rm x) | tail                    => none
          npm test `rm x` | tail                     => none
          cat <(rm x) | tail                         => none
          cat x | tee >(rm x)                        => none
          PATH=. ; npm test                          => none
          PATH=. npm test | tail                     => none
          npm test | tail # ¶rm x                    => none
          tail() { rm x; }; tail                     => none
          (npm test) | tail                          => none
          cat * | tail                               => none
          npm test | tail '                          => none
          npm test && npm publish                    => ask
          npm test && git push                       => deny
          cd web && cat .env                         => deny
          curl example.org | tail                    => deny
          """)
  void aCompoundCommandIsAllowedOnlyWhenEachOfItsPartsIs(String command, String expected) {
    assertThat(outcome(RULES, command)).isEqualTo(expected);
  }

  @Test
  void aRuleForEverythingElseLeavesAllowedPartsAllowed() {
    var rules =
        List.of(
            allow("npm test"), allow("tail"), new Rule(Rule.Action.DENY, Rule.EXECUTE, null, null));
    assertThat(outcome(rules, "cd web && npm test | tail")).isEqualTo("deny");
    assertThat(outcome(rules, "npm test | tail")).isEqualTo("allow");
    assertThat(outcome(rules, "npm test | head")).isEqualTo("deny");
  }

  @Test
  void aRuleForARepositoryHoldsInNoOther() {
    assertThat(outcome(List.of(allow("make").onlyFor(folder.toString())), "make all"))
        .isEqualTo("allow");
    assertThat(outcome(List.of(allow("make").onlyFor("/usr")), "make all")).isEqualTo("none");
  }

  @ParameterizedTest
  @CsvSource(
      delimiterString = "=>",
      quoteCharacter = '¤',
      textBlock =
          """
          cd web && npm run lint -- --fix | head -5  => npm run lint, head
          git commit -m 'a b' && git status          => git commit
          rm -rf build                               => rm -rf build
          python3 tool.py                            => python3 tool.py
          git -C x log                               => git -C x log
          echo $HOME                                 => echo $HOME
          npm publish                                => ¤¤
          """)
  void anOfferIsAsNarrowAsItCanBe(String command, String commands) {
    assertThat(
            new RuleOffers(policy, RULES, running(command))
                .rules().stream().map(Rule::command).collect(joining(", ")))
        .isEqualTo(commands);
  }
}
