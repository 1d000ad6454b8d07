package dev.stayline.ground.git.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.git.Git;
import dev.stayline.ground.git.Repository;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderStampTest {
  private static final String PROJECT =
      """
      repo; mkdir -p src/deep empty/below src/cache build own; printf 'build\\n*.pyc\\n' > .gitignore
      echo a > src/deep/a; echo gone > gone; echo own > own/file; save; rm gone
      touch src/cache/x.pyc build/out; echo new > untracked; echo .gitignore > own/.gitignore
      touch ../excludes; git config core.excludesFile "$PWD/../excludes"
      """;

  @TempDir Path scratch;

  private Path project() throws Exception {
    Path folder = Files.createDirectory(scratch.toRealPath().resolve("project"));
    Rig.sh(folder, PROJECT);
    return folder;
  }

  private Optional<FolderStamp> stamp(Path folder, Instant began) throws Exception {
    var repository = Repository.of(new Git(System.getenv("PATH"), scratch).in(folder), List.of());
    return FolderStamp.of(
        repository, new Snapshots(repository, scratch.resolve("objects"), List.of()).take(), began);
  }

  private FolderStamp settled(Path folder) {
    return Rig.eventually()
        .until(() -> stamp(folder, Instant.now()).orElseThrow(), FolderStamp::holds);
  }

  @Test
  void everyChangeThatASnapshotWouldSeeBreaksIt() throws Exception {
    Path folder = project();
    for (String change :
        List.of(
            "cp -p src/deep/a build/time; echo b > src/deep/a; touch -r build/time src/deep/a",
            "chmod +x src/deep/a",
            "echo more >> untracked",
            "touch empty/below/new",
            "touch src/cache/source.py",
            "touch gone",
            "mv src/deep/a build/a",
            "echo 'other' >> own/.gitignore",
            "echo untracked >> ../excludes",
            "echo gone >> .git/info/exclude",
            "git add -f build/out",
            "git update-ref HEAD $(git -c user.name=T -c user.email=t@example.org commit-tree -m other HEAD^{tree})")) {
      FolderStamp stamp = settled(folder);
      Rig.sh(folder, "echo ignored >> build/log");
      assertThat(stamp.holds()).as("before " + change).isTrue();
      Rig.sh(folder, change);
      assertThat(stamp.holds()).as(change).isFalse();
    }
  }

  @Test
  void eachPartOfALargeFolderIsLookedAt() throws Exception {
    Path folder = project();
    Rig.sh(folder, "seq -f src/%g 1000 4000 | xargs touch");
    for (String file : List.of("src/1000", "src/4000")) {
      FolderStamp stamp = settled(folder);
      assertThat(stamp.holds()).isTrue();
      Files.writeString(folder.resolve(file), "x");
      assertThat(stamp.holds()).as(file).isFalse();
    }
  }

  @Test
  void aFolderBelowTheTopHeedsTheRulesAboveIt() throws Exception {
    Path folder = project();
    FolderStamp stamp = settled(folder.resolve("src"));
    Rig.sh(folder, "echo > .gitignore");
    assertThat(stamp.holds()).isFalse();
  }

  @Test
  void noneHoldsAfterAChangeDuringTheSnapshotOrWithARepositoryInside() throws Exception {
    Path folder = project();
    var _ = settled(folder);
    Instant began = Instant.now();
    Rig.sh(folder, "echo late > untracked");
    assertThat(stamp(folder, began).orElseThrow().holds()).isFalse();

    Instant later = began.plusSeconds(3600);
    assertThat(stamp(folder, later).orElseThrow().holds()).isTrue();
    Rig.sh(folder, "cd empty; repo; touch a; save");
    assertThat(stamp(folder, later)).isEmpty();
    Rig.sh(folder, "git add empty 2>/dev/null");
    assertThat(stamp(folder, later)).isEmpty();
  }
}
