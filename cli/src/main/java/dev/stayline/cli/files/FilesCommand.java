package dev.stayline.cli.files;

import dev.stayline.cli.common.FolderCommand;
import dev.stayline.cli.display.Amounts;
import dev.stayline.cli.display.Printable;
import dev.stayline.cli.display.Times;
import dev.stayline.protocol.operation.WorkspaceOperations;
import dev.stayline.protocol.operation.WorkspaceOperations.FileEntry;
import dev.stayline.protocol.operation.WorkspaceOperations.FilePage;
import dev.stayline.protocol.operation.WorkspaceOperations.FileText;
import dev.stayline.protocol.operation.WorkspaceOperations.FindFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.Findings;
import dev.stayline.protocol.operation.WorkspaceOperations.ListFiles;
import dev.stayline.protocol.operation.WorkspaceOperations.ReadFile;
import dev.stayline.protocol.operation.WorkspaceOperations.StatFile;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceInfo;
import dev.stayline.protocol.operation.WorkspaceOperations.WorkspaceRef;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "files",
    description =
        "List, read and search the files of a session. With no subcommand, list the top folder.",
    subcommands = {
      FilesCommand.Ls.class,
      FilesCommand.Cat.class,
      FilesCommand.Find.class,
      FilesCommand.Reopen.class
    })
public final class FilesCommand extends FolderCommand {
  @Override
  public Integer call() {
    return list(this, "");
  }

  private static int list(FolderCommand command, String path) {
    String id = command.sessionId();
    String cursor = null;
    do {
      FilePage page =
          command.ask(WorkspaceOperations.LIST, new ListFiles(id, null, path, cursor, 5000));
      for (FileEntry entry : page.entries()) {
        String mark =
            switch (entry.type()) {
              case FILE -> "";
              case FOLDER -> "/";
              case LINK -> "@";
              case SPECIAL -> "|";
            };
        command.report(
            entry,
            "%10s  %s  %s%s"
                .formatted(
                    mark.isEmpty() ? Amounts.bytes(entry.size()) : "",
                    Times.local(entry.modifiedAt()),
                    Printable.name(entry.name()),
                    mark));
      }
      cursor = page.nextCursor();
    } while (cursor != null && !command.io.out().checkError());
    return DONE;
  }

  @Command(name = "ls", description = "List a folder.")
  static final class Ls extends FolderCommand {
    @Parameters(arity = "0..1", paramLabel = "PATH")
    String path = "";

    @Override
    public Integer call() {
      return list(this, path);
    }
  }

  @Command(
      name = "cat",
      description = "Print a text file, as UTF-8. `stayline pull` gets its bytes.")
  static final class Cat extends FolderCommand {
    private static final int TAIL_BYTES = 64 * 1024;

    @Parameters(paramLabel = "PATH")
    String path = "";

    @Option(
        names = "--encoding",
        description = "Such as windows-1251. Default: detected from the content.")
    @Nullable String encoding;

    @Option(names = "--tail", description = "Only about the last 64 KiB, as of a large log.")
    boolean tail;

    @Override
    public Integer call() {
      String id = sessionId();
      long first =
          tail
              ? Math.max(
                  0,
                  ask(WorkspaceOperations.STAT, new StatFile(id, null, path, null)).size()
                      - TAIL_BYTES)
              : 0;
      for (Long offset = first; offset != null && !io.out().checkError(); ) {
        FileText part =
            ask(WorkspaceOperations.READ, new ReadFile(id, null, path, offset, null, encoding));
        if (json) {
          io.json(part);
        } else if (part.text() == null) {
          throw new WrongUse(
              "%s is binary (%s). `stayline pull` downloads it"
                  .formatted(path, Amounts.bytes(part.size())));
        } else {
          io.content(part.text());
        }
        offset = part.nextOffset();
      }
      return DONE;
    }
  }

  @Command(
      name = "find",
      description = "Find lines, or files by name, leaving out what git ignores.")
  static final class Find extends FolderCommand {
    @Parameters(
        arity = "0..1",
        paramLabel = "TEXT",
        description = "The search ignores case unless the text has a capital letter.")
    @Nullable String text;

    @Option(names = "--name", description = "Any part of a file's path.")
    @Nullable String name;

    @Option(names = "--regex", description = "Both are regular expressions.")
    boolean regex;

    @Option(
        names = {"-n", "--limit"},
        paramLabel = "N",
        description = "Default: ${DEFAULT-VALUE}.")
    int limit = 200;

    @Override
    public Integer call() {
      if (name == null && (text == null || text.isEmpty())) {
        throw new WrongUse("Give a text to find, --name, or both");
      }
      Findings found =
          ask(
              WorkspaceOperations.SEARCH,
              new FindFiles(sessionId(), null, name, text, regex, null, limit));
      if (json) {
        return report(found, "");
      }
      found
          .matches()
          .forEach(match ->
              io.say(
                  Printable.name(match.path())
                      + (match.line() == null ? "" : ":" + match.line() + ": " + match.text())));
      if (found.truncated() || found.skipped() > 0 || found.matches().isEmpty()) {
        io.note(
            (found.truncated()
                    ? "The search stopped early, so there may be more matches."
                    : found.matches().isEmpty() ? "Nothing found." : "")
                + (found.skipped() == 0
                    ? ""
                    : " Files too large or unreadable: " + found.skipped() + "."));
      }
      return DONE;
    }
  }

  @Command(
      name = "reopen",
      description =
          "Use the folder that is now at the session's path, after the original folder was replaced.")
  static final class Reopen extends FolderCommand {
    @Override
    public Integer call() {
      WorkspaceInfo workspace =
          ask(WorkspaceOperations.REOPEN, new WorkspaceRef(sessionId(), null));
      return report(workspace, "The workspace is " + workspace.root() + ".");
    }
  }
}
