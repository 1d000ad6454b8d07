package dev.stayline.core.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.boot.Rig;
import dev.stayline.ground.sandbox.Access;
import dev.stayline.ground.sandbox.Walls;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlockedPathsTest {
  @TempDir Path temporary;

  /** In each line and each grant, H stands for the home folder. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      textBlock =
          """
          /bin/sh: 1: cannot create H/data/out.txt: Read-only file system              | write H/data
          mkdir: cannot create directory ‘H/new tool/cache’: Read-only file system     | write H/new tool
          OSError: [Errno 30] Read-only file system: '../data/x'                       | write H/data
          Error: EROFS: read-only file system, open 'H/.bashrc'                        | write H/.bashrc
          error: could not write config file .git/config: Device or resource busy     | write H/shop/.git/config
          cat: ~/.aws/config: No such file or directory                               | read H/.aws
          git@example.org: Permission denied (publickey).                             | read H/.ssh
          cat: H/.aws/absent: No such file or directory                               |
          cat: src/absent.c: No such file or directory                                |
          sh: 1: H/data/script: Permission denied                                     |
          Wrote H/data/out.txt                                                        |
          """)
  void aFailureAtAWallNamesItsGrantAndAnyOtherNamesNone(String line, String grant)
      throws Exception {
    Path home = temporary.toRealPath();
    Rig.sh(
        home,
        "mkdir -p data shop/.git .aws .ssh; touch .aws/config .bashrc shop/.git/config data/script");
    Walls walls =
        new Walls(home, List.of())
            .set(home.resolve("shop"), Access.WRITE)
            .guard(home.resolve("shop/.git/config"))
            .set(home.resolve(".aws"), Access.HIDDEN)
            .set(home.resolve(".ssh"), Access.HIDDEN);

    var found =
        new BlockedPaths(walls, true, home.resolve("shop"), _ -> false)
            .in(line.replace("H/", home + "/"));

    assertThat(found.map(blocked -> String.valueOf(blocked.grant()).replace(home + "/", "H/")))
        .containsExactlyElementsOf(Stream.ofNullable(grant).toList());
  }
}
