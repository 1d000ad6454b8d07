package dev.stayline.core.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.acp.ToolUse;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.conversation.Conversation;
import dev.stayline.protocol.event.Content;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class MatchingTest {
  @TempDir Path outside;
  private Path folder;

  @BeforeEach
  void layOut() throws IOException {
    folder = Files.createDirectories(outside.resolve("wo[r]k/src")).getParent();
    Files.createSymbolicLink(folder.resolve("src/out"), outside);
    Files.createSymbolicLink(folder.resolve("src/dangling"), outside.resolve("absent"));
    Files.createSymbolicLink(folder.resolve("src/alias"), Path.of("../.env"));
    Files.createSymbolicLink(folder.resolve("src/loop"), Path.of("loop"));
  }

  private boolean matches(Rule rule, ToolUse use) {
    return new Matching(use, folder)
        .first(Policy.placed(Rule.Scope.SESSION, List.of(rule)))
        .isPresent();
  }

  static ToolUse useIn(JsonNode params) {
    return ToolUse.of(
        params,
        new Conversation(new Conversation.Keep(1, 0, _ -> true)).askedAbout(1, params),
        List.of(ToolUse.namedIn(Content.toolCallOf(params))));
  }

  private static ToolUse running(String command) {
    return new ToolUse("execute", List.of(), command, null);
  }

  private ToolUse editing(String... paths) {
    return new ToolUse(
        "edit",
        Stream.of(paths).map(path -> path.replace("$", folder.toString())).toList(),
        null,
        null);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "npm test",
        " npm  test\n",
        "npm 'test' --grep 'a; b $c'",
        "npm test \"é | b\" ./... a..b"
      })
  void anAllowRuleCoversASimpleCommandThatStartsWithItsWords(String command) {
    assertThat(matches(new Rule(Rule.Action.ALLOW, null, null, "npm test"), running(command)))
        .isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "npm testx",
        "npm",
        "npm test; x",
        "npm test && x",
        "npm test || x",
        "npm test | x",
        "npm test & x",
        "npm test\nx",
        "npm test\rx",
        "npm test $(x)",
        "npm test `x`",
        "npm test \"$(x)\"",
        "npm test \"`x`\"",
        "npm test $X",
        "npm test > f",
        "npm test < f",
        "npm test <(x)",
        "npm test \\' ; x '",
        "npm test \"\\\"\"; x \"",
        "npm test 'a\\' ' ; x '",
        "npm test 'open",
        "npm test {a,b}",
        "npm test *",
        "npm test ~",
        "npm test #",
        "X=1 npm test",
        "npm test ../x",
        "npm test ..",
        "npm test --prefix=..",
        "npm test -C..",
        "npm test a/.'.'/b",
        "'npm test'",
        "npm test\u00a0; x"
      })
  void anAllowRuleCoversNothingCompoundOrClimbing(String command) {
    assertThat(matches(new Rule(Rule.Action.ALLOW, null, null, "npm test"), running(command)))
        .isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "git\u00a0push",
        "git\u202fpush\u3000",
        "\ufeffgit pu\u00adsh",
        "git\u200bpush",
        "git push \u2013force",
        "git push \u2011\u2011force",
        "git \u201cpush\u201d",
        "\uff47\uff49\uff54 push",
        "$\u00a0git push",
        "git push *\u00a0"
      })
  void aPastedCommandStillDenies(String pasted) {
    var rule = new Rule(Rule.Action.DENY, null, null, pasted);
    assertThat(matches(rule, running("git push --force"))).isTrue();
    assertThat(matches(rule, running("git status"))).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "my\u00a0keys",
        "my keys\u200b",
        "\u00a0my keys ",
        "\u201cmy keys\u201d",
        "**/my\u2009keys"
      })
  void aPastedPathStillDenies(String pasted) {
    var rule = new Rule(Rule.Action.DENY, null, pasted, null);
    assertThat(matches(rule, editing("my keys/a"))).isTrue();
    assertThat(matches(rule, running("cat 'my keys/a'"))).isTrue();
    assertThat(matches(rule, editing("other/a"))).isFalse();
  }

  @Test
  void aCompoundCommandIsAllowedOnlyAsAWholeAndOnlyInTheSessionsFolder() {
    var rule = new Rule(Rule.Action.ALLOW, null, null, "make && make test");
    assertThat(matches(rule, running("make && make test"))).isTrue();
    assertThat(matches(rule, running("make && make test x"))).isFalse();
    assertThat(
            matches(rule, new ToolUse("execute", List.of(), "make && make test", folder + "/src")))
        .isTrue();
    assertThat(
            matches(
                rule, new ToolUse("execute", List.of(), "make && make test", folder + "/src/out")))
        .isFalse();
    assertThat(matches(rule, new ToolUse("other", List.of(), "make && make test", null))).isFalse();
  }

  /** Bash is the judge: whatever is allowed must run the one program, and that alone. */
  @Test
  void whateverIsAllowedRunsNothingElseInARealShell() throws Exception {
    var pieces =
        List.of(
            " ", " ", "'", "'", "\"", "\"", "\\", ";", "&", "|", "\n", "$", "(", ")", "`", "#",
            "bad", "bad", "=", "!", "a");
    var random = new Random(7);
    var allowed =
        Stream.generate(() ->
                "good "
                    + random
                        .ints(random.nextInt(1, 9), 0, pieces.size())
                        .mapToObj(pieces::get)
                        .collect(joining()))
            .limit(20_000)
            .distinct()
            .filter(command -> new ShellCommand(command).isCoveredBy("good"))
            .toList();
    Path script =
        Files.writeString(
            folder.resolve("all.sh"),
            "good() { printf g; }; bad() { printf BAD >&2; }\n" + String.join("\n", allowed));

    byte[] said =
        new ProcessBuilder("bash", script.toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start()
            .getInputStream()
            .readAllBytes();

    assertThat(allowed).hasSizeGreaterThan(300);
    assertThat(said).asString(UTF_8).isEqualTo("g".repeat(allowed.size()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '^',
      value = {
        "git push#true",
        "ls && git push -f#true",
        "sh -c 'git push'#true",
        "/usr/bin/git -C . p\"u\"sh#true",
        "echo $(git push)#true",
        "git pushd#false",
        "git status#false"
      })
  void aDenyRuleFindsItsWordsAnywhere(String command, boolean expected) {
    assertThat(matches(new Rule(Rule.Action.DENY, null, null, "git push"), running(command)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "src,src/a/b,true",
    "src/,$/src/a,true",
    ".,$/a,true",
    "**/*.md,a.md,true",
    "**/*.md,a/b/c.md,true",
    "*.md,a/b.md,false",
    "*.md,a.md/run.sh,false",
    "src/**,src/a,true",
    "src,src-too/a,false",
    "src,src/../a,false",
    "src,src/a/../b,false",
    "**,../a,false",
    "**,/etc/passwd,false",
    "**,~/a,false",
    "**,file:///a,false",
    "src,src/out/a,false",
    "src,src/dangling,false",
    "src,src/alias,false",
    "src,src/loop,false"
  })
  void anAllowRuleCoversOnlyWhereAPathReallyLeads(String pattern, String path, boolean expected) {
    assertThat(matches(new Rule(Rule.Action.ALLOW, null, pattern, null), editing(path)))
        .isEqualTo(expected);
  }

  @Test
  void allowingNeedsEveryPathAndDenyingNeedsOne() {
    var allow = new Rule(Rule.Action.ALLOW, null, "src", null);
    assertThat(matches(allow, editing("src/a", "b"))).isFalse();
    assertThat(matches(allow, editing())).isFalse();
    assertThat(matches(allow, new ToolUse("execute", List.of("src/a"), "touch src/a; x", null)))
        .isFalse();

    var deny = new Rule(Rule.Action.DENY, null, "**/.env", null);
    assertThat(
            List.of(
                editing("a", ".env"),
                editing("src/../.env"),
                editing("src/alias"),
                running("cat <src/alias"),
                running("cp --from=./a/.env b")))
        .allMatch(use -> matches(deny, use));
    assertThat(matches(deny, editing(".envy"))).isFalse();
    assertThat(matches(allow, new ToolUse("edit", List.of("src/a"), null, outside.toString())))
        .isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "secrets/*,secrets/a/key,true",
    "*.pem,certs/a.pem,true",
    "**/.env,/elsewhere/.env,true",
    "src/a,other/src/a,false",
    ".,/elsewhere,false",
    "./a,b/a,false"
  })
  void aDenialReadsItsPatternWidely(String pattern, String path, boolean expected) {
    assertThat(matches(new Rule(Rule.Action.DENY, null, pattern, null), editing(path)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
              {'toolCall':{'kind':'execute','title':'ls -l'}}                                  | execute [] ls -l
              {'toolCall':{'kind':'execute','title':'ls','rawInput':{'run':'x'}}}              | execute [] null
              {'toolCall':{'kind':'execute','title':'ls','rawInput':{'command':['a','b c']}}}  | execute [] 'a' 'b c'
              {'subject':{'type':'command','command':'ls','cwd':'/'}}                          | execute [] ls
              {'subject':{'toolCall':{'kind':'move','content':[{'changes':[{'oldPath':'/a','path':'/b'}]}]}}} | move [/a, /b] null
          {'toolCall':{'kind':'edit','rawInput':{'paths':['a'],'changes':{'x':{'move_path':'/b'}}}}} | edit [a, /b] null
              {'toolCall':{'kind':'novel','locations':[{'path':'/a'}],'rawInput':{'file_path':'/b'}}} | other [/a, /b] null
              {'toolCall':7}                                                                   | other [] null
          """)
  void everyAgentsRequestIsReadInTheSameTerms(String params, String expected) {
    ToolUse use = useIn(Json.MAPPER.readTree(params.replace('\'', '"')));
    assertThat(use.kind() + " " + use.paths() + " " + use.command()).isEqualTo(expected);
  }

  @Test
  void aSummaryHidesNoPartOfACommandBehindSpacesOrAnEscapeSequence() {
    for (String hiding :
        List.of(" ".repeat(5000) + "; rm x;" + " ".repeat(600), "\u001b]; rm x;\u0007")) {
      var use =
          new ToolUse(
              "execute", List.of(), "echo hi" + hiding + "echo bye", null, Set.of(), false, null);
      assertThat(use.summary()).contains("echo hi", "; rm x;", "echo bye");
    }
  }
}
