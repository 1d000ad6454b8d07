package dev.stayline.cli.files;

import static java.util.Objects.requireNonNull;

import dev.stayline.cli.common.Subcommand;
import dev.stayline.protocol.operation.GitOperations.FileDiff;
import dev.stayline.protocol.operation.GitOperations.ShownFile;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Narrows a commit or a discard to some hunks of one file. */
final class HunkOption {
  @Option(
      names = "--hunk",
      paramLabel = "N",
      split = ",",
      description =
          "Only these hunks of one file, counted from 1 as `stayline git diff` shows them.")
  @Nullable List<Integer> hunks;

  List<ShownFile> choose(List<FileDiff> files) {
    if (hunks != null && files.size() != 1) {
      throw new Subcommand.WrongUse("--hunk goes with the path of one changed file");
    }
    return files.stream()
        .map(file ->
            new ShownFile(file.path(), file.oldPath(), requireNonNull(file.version()), hunks))
        .toList();
  }
}
