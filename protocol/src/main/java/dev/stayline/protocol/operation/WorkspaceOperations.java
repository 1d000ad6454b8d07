package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Role;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.EnumNamingStrategies.KebabCaseStrategy;
import tools.jackson.databind.annotation.EnumNaming;

/** Operations on the files of a folder. Paths are relative to it, or absolute and inside it. */
@OperationGroup.Listed(as = "workspace")
public final class WorkspaceOperations implements OperationGroup {
  public static final Operation<BrowseFolders, FolderPage> BROWSE =
      new Operation<>(
              "workspace.browse",
              Role.DRIVER,
              BrowseFolders.class,
              FolderPage.class,
              "Lists the folders in a folder, for choosing where to work. With no `path`, gives the workspace roots, or else lists the user's home.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE));

  public static final Operation<OpenWorkspace, WorkspaceInfo> VALIDATE =
      new Operation<>(
          "workspace.validate",
          Role.DRIVER,
          OpenWorkspace.class,
          WorkspaceInfo.class,
          "Checks a folder as `workspace.open` would, and opens nothing.");

  public static final Operation<OpenWorkspace, WorkspaceInfo> OPEN =
      new Operation<>(
          "workspace.open",
          Role.DRIVER,
          OpenWorkspace.class,
          WorkspaceInfo.class,
          "Opens a folder for this device, with no session, until it is closed or the gateway stops. A session's folder needs no opening.");

  public static final Operation<WorkspaceRef, WorkspaceInfo> GET =
      new Operation<>(
          "workspace.get",
          Role.OBSERVER,
          WorkspaceRef.class,
          WorkspaceInfo.class,
          "Describes a workspace.");

  public static final Operation<WorkspaceRef, WorkspaceInfo> REOPEN =
      new Operation<>(
              "workspace.reopen",
              Role.DRIVER,
              WorkspaceRef.class,
              WorkspaceInfo.class,
              "Switches a workspace to the folder that is now at its path, after the original was replaced.")
          .openTo(Guests.NONE);

  public static final Operation<CloseWorkspace, None> CLOSE =
      new Operation<>(
          "workspace.close",
          Role.DRIVER,
          CloseWorkspace.class,
          None.class,
          "Closes a workspace that `workspace.open` opened.");

  public static final Operation<ListFiles, FilePage> LIST =
      new Operation<>(
              "workspace.list",
              Role.OBSERVER,
              ListFiles.class,
              FilePage.class,
              "Lists a folder by name. Pass `nextCursor` as `cursor` for the next page.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE).inSession().byDefault("limit", 200));

  public static final Operation<StatFile, FileStat> STAT =
      new Operation<>(
          "workspace.stat",
          Role.OBSERVER,
          StatFile.class,
          FileStat.class,
          "Describes what a path leads to. With `checksum`, reads all of a file for its SHA-256.");

  public static final Operation<ReadFile, FileText> READ =
      new Operation<>(
              "workspace.read",
              Role.OBSERVER,
              ReadFile.class,
              FileText.class,
              "Reads text: `length` bytes (1 MiB by default, at most 4 MiB) from `offset`, both moved to whole characters. A binary file has no `text`.")
          .asTool(
              ToolOffer.reading(Toolset.WORKSPACE)
                  .saying(
                      "Reads text: `length` bytes from `offset`, both moved to whole characters. A binary file has no `text`.")
                  .inSession()
                  .byDefault("length", 32_000));

  public static final Operation<WriteFile, FileStat> WRITE =
      new Operation<>(
              "workspace.write",
              Role.DRIVER,
              WriteFile.class,
              FileStat.class,
              "Writes a text file atomically, keeping its encoding, line ends and mode. To replace one, give the `version` that was read, or `overwrite`.")
          .asTool(ToolOffer.changing(Toolset.WORKSPACE).inSession());

  public static final Operation<FindFiles, Findings> SEARCH =
      new Operation<>(
              "workspace.search",
              Role.OBSERVER,
              FindFiles.class,
              Findings.class,
              "Finds files by `name`, lines by `text`, or both, leaving out what git ignores. Case counts only in a term that has a capital.")
          .asTool(ToolOffer.reading(Toolset.WORKSPACE).inSession().byDefault("limit", 50));

  public static final int MAX_READ_BYTES = 4 << 20;

  private WorkspaceOperations() {}

  public record BrowseFolders(
      @Nullable String path, @Nullable String cursor, @Nullable Integer limit) {}

  public record FolderPage(
      @Nullable String path,
      @Nullable String parent,
      List<FolderEntry> folders,
      @Nullable String nextCursor) {}

  /** Says whether it is the top of a git repository. */
  public record FolderEntry(String name, String path, boolean repository) {}

  public record OpenWorkspace(String path, @Nullable Boolean readOnly) {}

  public record WorkspaceRef(@Nullable String sessionId, @Nullable String workspaceId)
      implements AboutWorkspace {}

  public record CloseWorkspace(String workspaceId) {}

  /**
   * A workspace.
   *
   * @param root its real path
   * @param source for a session's worktree, the folder that it was made from
   */
  public record WorkspaceInfo(
      @Nullable String workspaceId,
      String root,
      boolean readOnly,
      boolean repository,
      @Nullable String source) {}

  public record ListFiles(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      @Nullable String path,
      @Nullable String cursor,
      @Nullable Integer limit)
      implements AboutWorkspace {}

  public record FilePage(List<FileEntry> entries, @Nullable String nextCursor) {}

  /** What a name in a folder is. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum FileType {
    FILE,
    FOLDER,
    LINK,
    SPECIAL
  }

  public record FileEntry(String name, FileType type, long size, String modifiedAt) {}

  public record StatFile(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String path,
      @Nullable Boolean checksum)
      implements AboutWorkspace {}

  /**
   * What a path leads to.
   *
   * @param path relative to the workspace, with links followed
   * @param mode in octal
   * @param version of a regular file; it changes whenever the content does
   */
  public record FileStat(
      String path,
      FileType type,
      long size,
      String modifiedAt,
      String mode,
      @Nullable String version,
      @Nullable String sha256) {
    public FileStat withChecksum(@Nullable String known) {
      return new FileStat(path, type, size, modifiedAt, mode, version, known);
    }
  }

  public record ReadFile(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String path,
      @Nullable Long offset,
      @Nullable Integer length,
      @Nullable String encoding)
      implements AboutWorkspace {}

  /** How a text's lines end. */
  @EnumNaming(KebabCaseStrategy.class)
  public enum LineEnds {
    LF,
    CRLF,
    CR,
    MIXED
  }

  /**
   * A part of a file. The text has the file's own line ends, and no byte-order mark.
   *
   * @param nextOffset where to go on, unless this is the end
   * @param lossy whether some bytes were not of the encoding, and became U+FFFD
   */
  public record FileText(
      String path,
      @Nullable String text,
      boolean binary,
      @Nullable String encoding,
      boolean byteOrderMark,
      @Nullable LineEnds lineEnds,
      long offset,
      @Nullable Long nextOffset,
      long size,
      String version,
      boolean lossy) {}

  /** With {@code lineEnds} mixed, the text's own are written. */
  public record WriteFile(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      String path,
      String text,
      @Nullable String version,
      @Nullable Boolean overwrite,
      @Nullable String encoding,
      @Nullable LineEnds lineEnds)
      implements AboutWorkspace {}

  /**
   * The name is any part of a file's path. With {@code regex}, both terms are Java's regular
   * expressions.
   */
  public record FindFiles(
      @Nullable String sessionId,
      @Nullable String workspaceId,
      @Nullable String name,
      @Nullable String text,
      @Nullable Boolean regex,
      @Nullable String path,
      @Nullable Integer limit)
      implements AboutWorkspace {
    public FindFiles {
      if (name == null && (text == null || text.isEmpty())) {
        throw ErrorCode.INVALID_PARAMS.because("Give 'name', 'text' or both");
      }
    }
  }

  /**
   * What was found.
   *
   * @param truncated whether it stopped at the limit, or ran out of time
   * @param skipped how many files were too large or could not be read
   */
  public record Findings(List<Finding> matches, boolean truncated, int skipped) {}

  public record Finding(String path, @Nullable Integer line, @Nullable String text) {}
}
