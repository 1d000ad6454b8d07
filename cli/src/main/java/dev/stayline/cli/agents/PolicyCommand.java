package dev.stayline.cli.agents;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.Endpoint;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Rule;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.PolicyOperations;
import dev.stayline.protocol.operation.PolicyOperations.RuleList;
import dev.stayline.protocol.operation.PolicyOperations.RuleVerdict;
import dev.stayline.protocol.operation.PolicyOperations.SetRules;
import dev.stayline.protocol.operation.PolicyOperations.SetSessionRules;
import dev.stayline.protocol.operation.PolicyOperations.TestRules;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "policy",
    description =
        "List the approval rules. The first rule that matches decides. If none matches, a person is asked.",
    subcommands = {PolicyCommand.Add.class, PolicyCommand.Remove.class, PolicyCommand.Try.class})
public final class PolicyCommand extends ClientCommand {
  @CommandLine.Mixin final Whose whose = new Whose();

  @Override
  public Integer call() {
    return whose.show(this);
  }

  /** Chooses between the gateway's list and one session's. */
  static final class Whose {
    @Option(
        names = "--session",
        paramLabel = "ID",
        description = "One session's rules, instead of those for all.")
    @Nullable String session;

    private RuleList read(ClientCommand command) {
      return session == null
          ? command.ask(PolicyOperations.GET, None.NONE)
          : command.ask(
              PolicyOperations.GET_FOR_SESSION,
              new SessionRef(command.session(session).sessionId()));
    }

    /** Edits the list that operations can change, which leaves out the configuration's rules. */
    int edit(ClientCommand command, Consumer<List<Rule>> change) {
      PolicyCommand parent = (PolicyCommand) requireNonNull(command.spec).parent().userObject();
      session = session != null ? session : parent.whose.session;
      while (true) {
        List<Rule> before =
            read(command).rules().stream()
                .filter(placed -> placed.scope() != Rule.Scope.CONFIG)
                .map(Rule.PlacedRule::rule)
                .toList();
        List<Rule> rules = new ArrayList<>(before);
        change.accept(rules);
        try {
          var _ =
              session == null
                  ? command.once(PolicyOperations.SET, new SetRules(rules, before))
                  : command.once(
                      PolicyOperations.SET_FOR_SESSION,
                      new SetSessionRules(command.session(session).sessionId(), rules, before));
          return show(command);
        } catch (StaylineException e) {
          // A rule's number may have come to mean another rule, so a removal is not tried again.
          if (!e.is(ErrorCode.VERSION_CONFLICT) || rules.size() < before.size()) {
            throw e;
          }
        }
      }
    }

    int show(ClientCommand command) {
      RuleList list = read(command);
      String rules =
          list.rules().isEmpty()
              ? session == null
                  ? "No rules, so a person is always asked. Try `stayline policy add allow --kind read --path .`"
                  : "This session has no rules of its own."
              : list.rules().stream()
                  .map(rule -> Printable.line(rule.toString()))
                  .collect(joining("\n"));
      return command.report(
          list,
          rules + list.gaps().stream().map(gap -> "\n! " + Printable.line(gap)).collect(joining()));
    }
  }

  @Command(
      name = "add",
      description =
          "Add a rule. An allow rule goes last, and any other goes before the allow rules. It applies when all of its conditions hold.")
  static final class Add extends ClientCommand {
    @CommandLine.Mixin final Whose whose = new Whose();

    @Parameters(paramLabel = "ACTION", description = "One of: ${COMPLETION-CANDIDATES}.")
    Rule.Action action = Rule.Action.ASK;

    @Option(
        names = "--kind",
        description = "A tool kind, such as read, edit, delete, execute or fetch.")
    @Nullable String kind;

    @Option(
        names = "--path",
        description = "A file, a folder or a pattern with * and **, from the session's folder.")
    @Nullable String path;

    @Option(names = "--command", description = "The words that a command starts with.")
    @Nullable String command;

    @Option(
        names = "--at",
        paramLabel = "NUMBER",
        description = "Add it at this place instead; 1 is first.")
    @Nullable Integer place;

    @Option(
        names = "--repository",
        paramLabel = "FOLDER",
        description = "Hold only in this repository and its worktrees.")
    @Nullable Path repository;

    @Option(names = "--everything", description = "Give it no condition.")
    boolean everything;

    @Override
    public Integer call() {
      if (everything != (kind == null && path == null && command == null)) {
        throw new WrongUse("Give --kind, --path or --command, or else --everything");
      }
      Rule rule;
      try {
        rule =
            new Rule(
                action,
                kind,
                path,
                command,
                repository == null
                    ? null
                    : Trees.checkoutAround(Path.of(io.folderOr(repository)))
                        .map(Path::toString)
                        .orElse(io.folderOr(repository)));
      } catch (StaylineException e) {
        throw new WrongUse(e.getMessage());
      }
      return whose.edit(
          this,
          rules -> {
            long usual =
                rules.stream()
                    .takeWhile(
                        other -> action == Rule.Action.ALLOW || other.action() != Rule.Action.ALLOW)
                    .count();
            rules.add(Math.clamp(place == null ? usual : place - 1L, 0, rules.size()), rule);
          });
    }
  }

  @Command(
      name = "remove",
      description = "Remove a rule. To remove a rule that is in stayline.toml, edit that file.")
  static final class Remove extends ClientCommand {
    @CommandLine.Mixin final Whose whose = new Whose();

    @Parameters(
        paramLabel = "NUMBER",
        description = "Its number among the gateway's or the session's rules.")
    int number;

    @Override
    public Integer call() {
      return whose.edit(
          this,
          rules -> {
            if (number < 1 || number > rules.size()) {
              throw new WrongUse(
                  "There is no %s rule %d; `stayline policy` lists them"
                      .formatted(whose.session == null ? "gateway" : "session", number));
            }
            rules.remove(number - 1);
          });
    }
  }

  @Command(
      name = "test",
      description = "Say what the rules would do with a command, and why. It runs nothing.")
  static final class Try extends ClientCommand {
    @CommandLine.Mixin final Whose whose = new Whose();

    @Parameters(paramLabel = "COMMAND", description = "The command line, in quotes or after --.")
    List<String> words = new ArrayList<>();

    @Option(names = "--path", description = "A file instead.")
    @Nullable String path;

    @Option(names = "--kind", description = "What is done with that file. Default: read.")
    @Nullable String kind;

    @Override
    public Integer call() {
      if (words.isEmpty() == (path == null)) {
        throw new WrongUse(
            "Give a command, as in `stayline policy test 'npm test | tail'`, or --path");
      }
      String named =
          whose.session != null
              ? whose.session
              : ((PolicyCommand) requireNonNull(spec).parent().userObject()).whose.session;
      RuleVerdict verdict =
          ask(
              PolicyOperations.TEST,
              new TestRules(
                  path == null ? String.join(" ", words) : null,
                  kind,
                  path,
                  named == null ? null : session(named).sessionId(),
                  endpoint() instanceof Endpoint.Local ? io.folderOr(null) : null));
      return report(
          verdict,
          "%s. %s.".formatted(inWords(verdict.action()), Printable.line(verdict.reason()))
              + verdict.parts().stream()
                  .map(part ->
                      "\n  %-6s %s  (%s)"
                          .formatted(
                              Objects.toString(part.action(), "-"),
                              Printable.line(part.command()),
                              Printable.line(part.reason())))
                  .collect(joining()));
    }

    private static String inWords(Rule.@Nullable Action action) {
      return switch (action) {
        case null -> "You are asked, unless the agent's own mode allows it";
        case ALLOW -> "Allowed";
        case DENY -> "Denied";
        case ASK -> "You are asked";
      };
    }
  }
}
