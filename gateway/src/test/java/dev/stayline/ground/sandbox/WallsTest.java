package dev.stayline.ground.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class WallsTest {
  @Test
  void theWallsBelowAFolderAreFoundAmongNeighboursWithLongerNames() {
    var walls = new Walls(Path.of("/me"), List.of());
    for (String path : List.of("/a", "/a b", "/a.b/c", "/a/b", "/a/z/y", "/ab", "/b/a")) {
      walls.setExactly(Path.of(path), Access.HIDDEN);
    }
    assertThat(walls.below(Path.of("/a")).map(wall -> wall.path().toString()))
        .containsExactly("/a/b", "/a/z/y");
    assertThat(walls.below(Path.of("/"))).hasSize(7);
  }
}
